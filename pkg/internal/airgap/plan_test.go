package airgap

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

// copyToArchive copies a BOM without any network, and loads the copy.
func copyToArchive(ctx context.Context, from, to string) (*resolve.BOM, error) {
	fetcher := fetch.New(fetch.Options{Config: &config.Config{}, Notify: &message.Notifier{}, Offline: true})
	defer fetcher.Close()
	loader := resolve.Loader{Fetcher: fetcher}
	original, err := loader.Load(ctx, from, "")
	if err != nil {
		return nil, err
	}
	plan, err := Plan(ctx, original, Options{})
	if err != nil {
		return nil, err
	}
	if err := plan.ToArchive(ctx, to); err != nil {
		return nil, err
	}
	return loader.Load(ctx, to, "")
}

func TestCopyToArchive(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		entry   string
		want    []string
		wantErr string
	}{
		"a folder":            {entry: "source: own", want: []string{"metadata.yaml"}},
		"a base is folded in": {entry: "source: own, base: {source: base}", want: []string{"components.yaml", "metadata.yaml"}},
		"a missing folder":    {entry: "source: gone", wantErr: "addon-acme: folder "},
		"a missing base":      {entry: "source: own, base: {source: gone}", wantErr: "addon-acme: base: folder "},
		"a wrong pin":         {entry: "source: own, digest: 'sha256:" + strings.Repeat("0", 64) + "'", wantErr: "but the pin is"},
		"an image offline":    {entry: "source: 'oci://acme.example/a'", wantErr: "not in the cache"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, archive := t.TempDir(), filepath.Join(t.TempDir(), "copy.tar")
			text := "apiVersion: lcm/v1\nkind: BOM\nspec: {providers: [{name: addon-acme, version: v1.0.0, " + test.entry + "}]}\n"
			files := fileset.Set{
				"bom.yaml":          fileset.Bytes([]byte(text)),
				"own/metadata.yaml": fileset.Bytes([]byte("a: 1\n")), "base/components.yaml": fileset.Bytes([]byte("b: 1\n")),
			}
			if err := files.WriteTo(t.Context(), dir); err != nil {
				t.Fatal(err)
			}
			copied, err := copyToArchive(t.Context(), dir, archive)
			if _, err := os.Stat(archive + ".partial"); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the staging folder is left: %v", err)
			}
			if failed(t, err, test.wantErr) {
				return
			}
			bundle, err := copied.Get("addon-acme").Open(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if bundle.Source != "copy://addon-acme" || !slices.Equal(bundle.Own.Names(), test.want) {
				t.Errorf("got %q at %s, want %q at copy://addon-acme", bundle.Own.Names(), bundle.Source, test.want)
			}
			again, err := copyToArchive(t.Context(), archive, filepath.Join(dir, "again.tar"))
			if err != nil {
				t.Fatal(err)
			}
			if got, want := again.Copy.Content.Digest, copied.Copy.Content.Digest; got != want {
				t.Errorf("a copy of the copy has digest %s, want %s", got, want)
			}
		})
	}
}

func TestDeliver(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		failing, wantErr string
		// wantSent says of some artifacts whether they are sent.
		wantSent map[string]bool
	}{
		"everything": {wantSent: map[string]bool{"a": true, "a.sig": true, "b": true, "bom": true}},
		"a failed bundle holds back its signature and the BOM": {
			failing: "a", wantErr: "refused\nthe same command", wantSent: map[string]bool{"a.sig": false, "bom": false},
		},
		"a failed signature stops it": {failing: "a.sig", wantErr: "refused", wantSent: map[string]bool{"a": true, "bom": false}},
		"the BOM goes last":           {failing: "bom", wantErr: "refused", wantSent: map[string]bool{"a": true, "a.sig": true, "b": true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := &CopyPlan{
				fetcher: &fetch.Fetcher{Options: fetch.Options{Notify: &message.Notifier{}}},
				top:     []fetch.Artifact{{Name: "bom"}},
				groups:  map[string][]fetch.Artifact{"b": {{Name: "b"}}, "a": {{Name: "a"}, {Name: "a.sig"}}},
			}
			var sent sync.Map
			artifacts, err := plan.deliver("v1", func(artifact fetch.Artifact) error {
				if artifact.Name == test.failing {
					return errors.New("refused")
				}
				sent.Store(artifact.Name, true)
				return nil
			})
			gotSent := map[string]bool{}
			for name := range test.wantSent {
				_, gotSent[name] = sent.Load(name)
			}
			if !maps.Equal(gotSent, test.wantSent) {
				t.Errorf("sent %v, want %v", gotSent, test.wantSent)
			}
			want := []fetch.Artifact{{Name: "a"}, {Name: "a.sig"}, {Name: "b"}, {Name: "bom", Tag: "v1"}}
			same := func(a, b fetch.Artifact) bool { return a.Name == b.Name && a.Tag == b.Tag }
			if !failed(t, err, test.wantErr) && !slices.EqualFunc(artifacts, want, same) {
				t.Errorf("got %+v, want %+v", artifacts, want)
			}
		})
	}
}
