package fetch

import (
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestOpen(t *testing.T) {
	t.Parallel()
	const release, image = "https://acme.example/a/b/releases/tag/v1", "oci://acme.example/a:v1"
	sum := digest.FromString("text").Encoded()
	pin, releasePin := digest.FromString(sum+"  a.yaml\n"+sum+"  b.md\n"), digest.FromString(sum+"  a.yaml\n")
	all := []string{"a.yaml", "b.md"}
	options := Options{
		Offline: true, Notify: &message.Notifier{},
		Config: &config.Config{Mirrors: []config.Mirror{{From: release, To: "acme://mirror"}}},
		Loaders: map[string]func(context.Context, string) (fs.FS, error){"acme": func(ctx context.Context, _ string) (fs.FS, error) {
			return fstest.MapFS{"a.yaml": {Data: []byte("text")}, "b.md": {Data: []byte("text")}}, ctx.Err()
		}},
	}
	for name, test := range map[string]struct {
		request    Request
		want       []string
		wantDigest digest.Digest
		wantErr    string
	}{
		"a loader's scheme":   {request: Request{Source: "acme://a"}, want: all},
		"the right pin":       {request: Request{Source: "acme://a", Digest: pin}, want: all, wantDigest: pin},
		"a mirrored release":  {request: Request{Source: release}, want: []string{"a.yaml"}, wantDigest: releasePin},
		"the built-in BOM":    {request: Request{Source: "builtin"}, want: []string{"bom.yaml"}},
		"a wrong pin":         {request: Request{Source: "acme://a", Digest: releasePin}, wantErr: "but the pin is " + releasePin.String()},
		"two pins":            {request: Request{Source: image + "@" + pin.String(), Digest: releasePin}, wantErr: "keep one of the two"},
		"an image offline":    {request: Request{Source: image}, wantErr: image + ": not in the cache"},
		"no tag":              {request: Request{Source: "oci://acme.example/a"}, wantErr: "has no tag"},
		"an unknown scheme":   {request: Request{Source: "other://a"}, wantErr: "unknown scheme other://"},
		"an unknown built-in": {request: Request{Source: "builtin://acme"}, wantErr: "no such built-in bundle"},
		"a password":          {request: Request{Source: "oci://me:word@acme.example/a:v1"}, wantErr: "holds a user or password"},
		"a key for no image": {
			request: Request{Source: "acme://a", Signers: SignersOf("cosign.pub", nil)}, wantErr: "only what is in a registry",
		},
		"absent from a copy": {request: Request{Source: image, Via: &Copy{}}, wantErr: "does not hold " + image},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fetcher := New(options)
			defer fetcher.Close()
			content, err := fetcher.Open(t.Context(), test.request)
			if failed(t, err, test.wantErr) {
				return
			}
			files, err := content.Files()
			if err != nil || !slices.Equal(files.Names(), test.want) || content.Digest != test.wantDigest {
				t.Errorf("got %q, %q, %v; want %q, %q", files.Names(), content.Digest, err, test.want, test.wantDigest)
			}
		})
	}
}

func TestLatest(t *testing.T) {
	t.Parallel()
	status := func(code int) error { return &errcode.ErrorResponse{URL: &url.URL{}, StatusCode: code} }
	busy, denied := status(http.StatusServiceUnavailable), status(http.StatusForbidden)
	for name, test := range map[string]struct {
		cached             string
		cachedOnly, strict bool
		serverErr          error
		want, wantErr      string
		wantWarning        bool
	}{
		"the first answer":          {want: "new"},
		"the server wins":           {cached: "old", want: "new"},
		"cached only":               {cached: "old", cachedOnly: true, want: "old"},
		"cached only, but absent":   {cachedOnly: true, wantErr: "not in the cache"},
		"busy falls back":           {cached: "old", serverErr: busy, want: "old", wantWarning: true},
		"busy with nothing cached":  {serverErr: busy, wantErr: "503"},
		"strict does not fall back": {cached: "old", strict: true, serverErr: busy, wantErr: "503"},
		"denied does not fall back": {cached: "old", serverErr: denied, wantErr: "403"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			warned := false
			notifier := &message.Notifier{OnWarning: func(text string) { warned = strings.Contains(text, "using the cached copy") }}
			fetcher := &Fetcher{Options: Options{Cache: cache.Cache{Dir: t.TempDir()}, Notify: notifier}, strict: test.strict}
			if test.cached != "" {
				if err := fetcher.Cache.Put("name", []byte(test.cached)); err != nil {
					t.Fatal(err)
				}
			}
			sum, got, err := fetcher.latest("name", test.cachedOnly, func() ([]byte, error) { return []byte("new"), test.serverErr })
			if failed(t, err, test.wantErr) {
				return
			}
			kept, _ := fetcher.Cache.Get("name")
			if string(got) != test.want || string(kept) != test.want || sum != digest.FromString(test.want) || warned != test.wantWarning {
				t.Errorf("got %q (%s), cached %q, warned %t; want %q, warned %t", got, sum, kept, warned, test.want, test.wantWarning)
			}
		})
	}
}

func TestRequestName(t *testing.T) {
	t.Parallel()
	const repository = "oci://acme.example/a"
	pin := digest.FromString("a")
	for name, test := range map[string]struct {
		request Request
		want    string
	}{
		"the tag wins over the version":  {Request{Source: repository + ":v1", Version: "v2.0.0"}, repository + ":v1"},
		"the version is the default tag": {Request{Source: repository, Version: "v2.0.0+b"}, repository + ":v2.0.0_b"},
		"the pin wins over the tag":      {Request{Source: repository + ":v1", Digest: pin}, repository + "@" + pin.String()},
		"other sources stay":             {Request{Source: "builtin://acme", Digest: pin}, "builtin://acme"},
		"a malformed reference stays":    {Request{Source: "oci://"}, "oci://"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := test.request.Name(); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
