package lcm_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func TestTypedErrors(t *testing.T) {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	options := lcm.ClusterOptions{Name: "demo", Infrastructure: "acme"}

	_, err := client.GenerateFleet(t.Context(), lcm.FleetOptions{
		ClusterOptions: lcm.ClusterOptions{Infrastructure: "acme"}, FleetData: []byte("CLUSTER_NAME: a"), OutputDir: t.TempDir(),
	})
	if missing, ok := errors.AsType[*lcm.MissingValuesError](err); !ok || missing.Variables[0].Name != "ACME_REGION" {
		t.Errorf("a fleet that lacks a value gave %v", err)
	}

	options.Values.Set = map[string]string{"ACME_REGION": "north"}
	options.MemoryOverlays = []lcm.Overlay{{Name: "odd", Content: []byte("{apiVersion: v1, kind: Secret, metadata: {name: a}, dato: {}}")}}
	_, err = client.GenerateCluster(t.Context(), options)
	invalid, ok := err.(*lcm.ValidationError) //nolint:errorlint // callers may assert this type
	if !ok || invalid.Report.Findings[0].Cause != "overlay odd" {
		t.Errorf("a misspelt field gave %v", err)
	}

	_, err = client.AddProvider(t.Context(), lcm.AddOptions{BundleSource: lcm.BundleSource{Source: "builtin://infrastructure-docker"}})
	if err == nil || !strings.HasSuffix(err.Error(), "pass that as Options.BOM") {
		t.Errorf("editing the built-in BOM gave %v", err)
	}
}

func TestUnsignedBundle(t *testing.T) {
	dir := t.TempDir()
	text := "{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: addon-a, version: v1.0.0, source: ., publicKey: key.pub}]}}"
	if err := os.WriteFile(filepath.Join(dir, "bom.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := lcm.New(lcm.Options{BOM: dir, CacheDir: t.TempDir(), ConfigDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.PullProviders(t.Context()); !errors.Is(err, lcm.ErrBadSignature) {
		t.Errorf("got %v", err)
	}
}

func TestRESTConfigIsTheTarget(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "not for "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	defer server.Close()
	client, cleanUp := newClient()
	defer cleanUp()
	config := &rest.Config{Host: server.URL, BearerToken: "guest"}
	_, err := client.ListClusters(t.Context(), lcm.ListOptions{Target: lcm.Target{RESTConfig: config}})
	if err == nil || !strings.Contains(err.Error(), "not for Bearer guest") || config.Timeout != 0 {
		t.Errorf("got %v, and the config is now %+v", err, config)
	}
}
