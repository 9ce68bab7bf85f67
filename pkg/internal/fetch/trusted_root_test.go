package fetch

import (
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigstore/sigstore-go/pkg/testing/data"
	signers "github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// tufFiles returns a repository with Sigstore's public root, signed by a new key. Its anchor is /1.root.json.
func tufFiles(t *testing.T, expires time.Time) map[string][]byte {
	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := metadata.KeyFromPublicKey(public)
	signer, _ := signers.LoadED25519Signer(private)
	root, targets, snapshot, timestamp := metadata.Root(expires), metadata.Targets(expires), metadata.Snapshot(expires),
		metadata.Timestamp(expires)
	root.Signed.ConsistentSnapshot = false
	for role := range root.Signed.Roles {
		_ = root.Signed.AddKey(key, role)
	}
	files := map[string][]byte{}
	files["/targets/trusted_root.json"], _ = data.TrustedRoot(t, "public-good.json").MarshalJSON()
	targets.Signed.Targets["trusted_root.json"], _ = metadata.TargetFile().FromBytes("trusted_root.json",
		files["/targets/trusted_root.json"])
	for name, role := range map[string]interface {
		Sign(signers.Signer) (*metadata.Signature, error)
		ToBytes(bool) ([]byte, error)
	}{"/1.root.json": root, "/targets.json": targets, "/snapshot.json": snapshot, "/timestamp.json": timestamp} {
		if _, err := role.Sign(signer); err != nil {
			t.Fatal(err)
		}
		files[name], _ = role.ToBytes(false)
	}
	return files
}

func TestPublicRoot(t *testing.T) {
	t.Parallel()
	files := tufFiles(t, time.Now().Add(time.Hour))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); files[r.URL.Path] == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(files[r.URL.Path])
	}))
	defer server.Close()
	repository, kept := signature.Repository{Address: server.URL, Anchor: files["/1.root.json"]}, cache.Cache{Dir: t.TempDir()}
	want := func(offline, fresh, asks bool, failure string) {
		t.Helper()
		settings, _ := config.Load("")
		f := New(Options{Config: settings, Cache: kept, Notify: new(message.Notifier), Offline: offline})
		defer f.Close()
		f.sigstore = func() signature.Repository { return repository }
		_, err := f.trustedRoot(t.Context(), nil, fresh)
		if (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) ||
			(f.UsedRoot() == nil) != (err != nil) {
			t.Errorf("got %v, want %q", err, failure)
		}
		if asked := requests.Swap(0) > 0; asked != asks {
			t.Errorf("the server was asked: %t", asked)
		}
	}
	want(true, false, false, "not in the cache")
	want(false, false, true, "")
	want(false, false, false, "")
	want(true, true, false, "")
	want(false, true, true, "")

	// Whoever holds a snapshot can put in neither another root, nor another repository's.
	var snapshot signature.Snapshot
	stored, _ := kept.Get(RootSource)
	for _, forged := range []map[string][]byte{{"/targets/trusted_root.json": []byte("{}")}, tufFiles(t, time.Now().Add(time.Hour))} {
		_ = json.Unmarshal(stored, &snapshot)
		maps.Copy(snapshot.Files, forged)
		changed, _ := json.Marshal(snapshot)
		_ = kept.Put(RootSource, changed)
		want(true, false, false, "the trusted root of Sigstore")
	}

	// A snapshot outlives its metadata, which a download must not.
	files = tufFiles(t, time.Now().Add(-time.Hour))
	repository.Anchor = files["/1.root.json"]
	want(false, true, true, "expired")
	old, _ := json.Marshal(signature.Snapshot{Time: time.Now().Add(-2 * time.Hour), Files: files})
	_ = kept.Put(RootSource, old)
	want(true, false, false, "")
}
