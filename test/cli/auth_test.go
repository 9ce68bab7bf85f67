package cli_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestTokensAndHelpers(t *testing.T) {
	t.Parallel()
	p := publish(t)
	var tokens atomic.Int32
	p.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		_, password, _ := r.BasicAuth()
		switch scope := "repository:" + strings.Split(r.URL.Path+"/", "/")[2] + ":pull"; {
		case r.URL.Path == "/token" && password == "s3cret-word":
			tokens.Add(1)
			fmt.Fprintf(w, `{"token": %q}`, r.URL.Query().Get("scope"))
		case r.Header.Get("Authorization") == "Bearer "+scope:
			registry.ServeHTTP(w, r)
		default:
			w.Header().Set("Www-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test",scope=%q`, p.registry.URL, scope))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	p.Refused("docker login "+p.registry.Host, generate...)
	harness.Contains(t, p.Try("lcm", "bom", "outdated").Stderr, "docker login "+p.registry.Host)

	p.Write("docker/config.json", `{"credsStore": "test"}`)
	harness.Contains(t, p.Refused("unauthorized", generate...).Stderr, "docker-credential-test is not installed")
	helper := p.Write("bin/docker-credential-test",
		"#!/bin/sh\necho call >> calls\necho '{\"Username\": \"me\", \"Secret\": \"s3cret-word\"}'\n")
	harness.Check(t, os.Chmod(helper, 0o755))
	p.With("PATH="+p.Path("bin")+string(os.PathListSeparator)+os.Getenv("PATH")).LCM("provider", "pull")
	if calls := p.Read("calls"); calls != "call\n" || tokens.Load() != 2 {
		t.Errorf("two repositories took %d tokens and these calls of the helper: %q", tokens.Load(), calls)
	}

	p.registry.Inject(nil)
	p.Write("docker/config.json", "")
	p.generates(p.Cold())
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	t.Parallel()
	p := publish(t)
	auth := base64.StdEncoding.EncodeToString([]byte("me:s3cret-word"))
	p.Write("docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, p.registry.Host, auth))
	var blobs sync.Map
	var challenge atomic.Bool
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("another server got credentials with %s", r.URL)
		}
		if challenge.Load() {
			w.Header().Set("Www-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		} else if registry, ok := blobs.Load(r.URL.Path); ok {
			registry.(http.Handler).ServeHTTP(w, r)
		}
	}))
	defer storage.Close()
	p.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "s3cret-word":
			w.Header().Set("Www-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			blobs.Store(r.URL.Path, registry)
			http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			registry.ServeHTTP(w, r)
		}
	})
	p.generates(p.User)
	challenge.Store(true)
	p.Cold().Refused("unauthorized", generate...)
}
