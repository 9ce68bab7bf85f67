package lcm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// typed is a provider with a schema, and a plan of each kind.
var typed = lcm.Bundle{Name: "infrastructure-typed", Version: "v1.0.0", Files: fstest.MapFS{
	"schema.yaml": {Data: []byte(`#@data/values-schema
---
DISK: 20
API_TOKEN: 0
#@schema/validation one_of=["small", "large"]
SIZE: small
`)},
	"cluster-template.yaml": {Data: []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a},
data: {a: "${DISK:=1} ${API_TOKEN:=0} ${SIZE:=small} ${SSH_KEY:=none}"}}`)},
	"plans/ytt/map.yaml": {Data: []byte(`#@ load("@ytt:data", "data")
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  a: #@ str([data.values.DISK, data.values.API_TOKEN, data.values.SIZE])
`)},
}}

// serve returns the host of a server on loopback that lives as long as the test.
func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// emptyManagementCluster serves the kind Cluster, and has no object.
func emptyManagementCluster(w http.ResponseWriter, r *http.Request) {
	const version = "cluster.x-k8s.io/v1beta2"
	answer, isKnown := map[string]string{
		"/api":  `{"versions": []}`,
		"/apis": `{"groups": [{"name": "cluster.x-k8s.io", "versions": [{"groupVersion": "` + version + `", "version": "v1beta2"}]}]}`,
		"/apis/" + version: `{"groupVersion": "` + version + `",
			"resources": [{"name": "clusters", "kind": "Cluster", "namespaced": true, "verbs": ["get", "list"]}]}`,
	}[r.URL.Path]
	if !isKnown {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, answer)
}

func TestNotFoundAndUnreachable(t *testing.T) {
	empty, management := serve(t, http.NotFound), serve(t, emptyManagementCluster)
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	stopped := httptest.NewServer(nil)
	down := stopped.Listener.Addr().String()
	stopped.Close()
	absent := filepath.Join(t.TempDir(), "absent")
	cutShort := filepath.Join(t.TempDir(), "copy.tar")
	if err := os.WriteFile(cutShort, []byte("cut short"), 0o600); err != nil {
		t.Fatal(err)
	}

	type operation func(context.Context, *lcm.Client) error
	list := func(ctx context.Context, c *lcm.Client) error {
		_, err := c.ListProviders(ctx)
		return err
	}
	add := func(source string) operation {
		return func(ctx context.Context, c *lcm.Client) error {
			_, err := c.AddProvider(ctx, lcm.AddOptions{BundleSource: lcm.BundleSource{Source: source}})
			return err
		}
	}
	generate := func(options lcm.ClusterOptions) operation {
		return func(ctx context.Context, c *lcm.Client) error {
			options.Name = "demo"
			_, err := c.GenerateCluster(ctx, options)
			return err
		}
	}
	get := func(target lcm.Target) operation {
		return func(ctx context.Context, c *lcm.Client) error {
			_, err := c.GetCluster(ctx, lcm.ClusterRef{Target: target, Name: "demo"})
			return err
		}
	}
	at := func(host string) lcm.Target { return lcm.Target{RESTConfig: &rest.Config{Host: "http://" + host}} }
	notFound, unreachable := []error{lcm.ErrNotFound}, []error{lcm.ErrUnreachable}

	for _, c := range []struct {
		name, bom string
		do        operation
		want      []error
	}{
		{"no BOM file", absent, list, notFound},
		{"no copy", absent + ".tar", list, notFound},
		{"no BOM in the registry", "oci://" + empty + "/bom:v1", list, notFound},
		{"no tag", "", add("oci://" + empty + "/acme:v1.0.0"), notFound},
		{"no digest", "", add("oci://" + empty + "/acme@sha256:" + strings.Repeat("0", 64)), notFound},
		{"no GitHub release", "", add("http://" + empty + "/acme/acme/releases/tag/v1.0.0"), notFound},
		{"no GitLab release", "", add("http://" + empty + "/acme/acme/-/releases/v1.0.0"), notFound},
		{"no folder", "", add(absent), notFound},
		{"no built-in bundle", "", add("builtin://absent"), notFound},
		{"no such version", "", generate(lcm.ClusterOptions{Infrastructure: "acme:v9.0.0"}), notFound},
		{"no values file", "", generate(lcm.ClusterOptions{Values: lcm.Values{Files: []string{absent}}}), notFound},
		{"no secret's file", "", generate(lcm.ClusterOptions{Values: lcm.Values{SetFile: map[string]string{"TOKEN": absent}}}), notFound},
		{"no overlay", "", generate(lcm.ClusterOptions{Overlays: []string{absent}}), notFound},
		{"no kubeconfig", "", get(lcm.Target{Kubeconfig: absent}), notFound},
		{"no cluster", "", get(at(management)), []error{lcm.ErrNotFound, lcm.ErrClusterNotFound}},

		{"the BOM's registry is down", "oci://" + down + "/bom:v1", list, unreachable},
		{"a bundle's registry is down", "", add("oci://" + down + "/acme:v1.0.0"), unreachable},
		{"the release server is down", "", add("http://" + down + "/acme/acme/releases/tag/v1.0.0"), unreachable},
		{"the management cluster is down", "", get(at(down)), unreachable},

		{"the registry refuses", "", add("oci://" + refusing + "/acme:v1.0.0"), nil},
		{"the release server refuses", "", add("http://" + refusing + "/acme/acme/releases/tag/v1.0.0"), nil},
		{"the management cluster refuses", "", get(at(refusing)), nil},
		{"a damaged copy", cutShort, list, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("DOCKER_CONFIG", t.TempDir())
			client, err := lcm.New(lcm.Options{
				BOM: c.bom, CacheDir: t.TempDir(), ConfigDir: t.TempDir(), IgnoreEnvironment: true, Bundles: []lcm.Bundle{acme},
			})
			if err != nil {
				t.Fatal(err)
			}
			err = c.do(t.Context(), client)
			if err == nil {
				t.Fatal("got no error")
			}
			for _, sentinel := range []error{lcm.ErrNotFound, lcm.ErrClusterNotFound, lcm.ErrUnreachable} {
				if got, want := errors.Is(err, sentinel), slices.Contains(c.want, sentinel); got != want {
					t.Errorf("matches %q: got %t, want %t, for: %v", sentinel, got, want, err)
				}
			}
		})
	}
}

func TestUnknownNames(t *testing.T) {
	client, cleanUp := newClient(typed)
	defer cleanUp()
	_, generating := client.GenerateCluster(t.Context(), lcm.ClusterOptions{Name: "demo", Infrastructure: "tpyed"})
	_, installing := client.GenerateManagementCluster(t.Context(), lcm.ManagementOptions{Infrastructure: []string{"tpyed"}})
	for _, err := range []error{generating, installing} {
		if unknown, ok := errors.AsType[*lcm.UnknownProviderError](err); !ok || unknown.Name != "tpyed" ||
			!slices.Contains(unknown.Offered, "infrastructure-typed") || slices.Contains(unknown.Offered, "cluster-api") {
			t.Errorf("got %+v from %v", unknown, err)
		}
	}

	options := lcm.ClusterOptions{Name: "demo", Infrastructure: "typed", Plan: "yt"}
	_, generating = client.GenerateCluster(t.Context(), options)
	_, listing := client.ClusterVariables(t.Context(), options)
	options.Name = ""
	_, inFleet := client.GenerateFleet(t.Context(), lcm.FleetOptions{
		ClusterOptions: options, FleetData: []byte("CLUSTER_NAME: a"), OutputDir: t.TempDir(),
	})
	for _, err := range []error{generating, listing, inFleet} {
		unknown, ok := errors.AsType[*lcm.UnknownPlanError](err)
		if !ok || unknown.Name != "yt" || !slices.Equal(unknown.Offered, []string{"default", "ytt"}) {
			t.Errorf("got %+v from %v", unknown, err)
		}
	}
}

func TestBadValues(t *testing.T) {
	client, cleanUp := newClient(typed)
	defer cleanUp()
	const secret = "hunter22"
	set := func(key, value string) lcm.Values { return lcm.Values{Set: map[string]string{key: value}} }
	file := func(text string) lcm.Values {
		return lcm.Values{Data: []lcm.File{{Name: "site", Content: []byte(text)}}}
	}
	for _, c := range []struct {
		name    string
		options lcm.ClusterOptions
		want    []string
		says    string
	}{
		{"a type in a template", lcm.ClusterOptions{Values: set("DISK", "big")}, []string{"DISK"}, "correct DISK in Values.Set"},
		{"a type in ytt", lcm.ClusterOptions{Plan: "ytt", Values: set("DISK", "big")}, []string{"DISK"}, "correct DISK in Values.Set"},
		{"a rule in a template", lcm.ClusterOptions{Values: file("SIZE: huge")}, []string{"SIZE"}, "site:1: SIZE must be one of"},
		{"a rule in ytt", lcm.ClusterOptions{Plan: "ytt", Values: file("SIZE: huge")}, []string{"SIZE"}, "site:1: SIZE must be one of"},
		{"several", lcm.ClusterOptions{Values: file("DISK: big\nSIZE: huge")}, []string{"DISK", "SIZE"}, "site:2"},
		{"a secret", lcm.ClusterOptions{Values: set("API_TOKEN", secret)}, []string{"API_TOKEN"}, "must be an integer"},
		{"a private key", lcm.ClusterOptions{Values: set("SSH_KEY", "PRIVATE KEY-----"+secret)}, []string{"SSH_KEY"}, "private key"},
		{"no text", lcm.ClusterOptions{Values: set("SIZE", "\xff")}, []string{"SIZE"}, "not UTF-8"},
		{"a tag", lcm.ClusterOptions{Values: file("API_TOKEN: !" + secret)}, []string{"API_TOKEN"}, "in quotes"},
		{"a name", lcm.ClusterOptions{Values: set("CLUSTER_NAME", "De_mo")}, []string{"CLUSTER_NAME"}, "is invalid"},
		{"node pools", lcm.ClusterOptions{Values: file("NODE_POOLS: 3")}, []string{"NODE_POOLS"}, "must be a list"},
		{
			"given twice", lcm.ClusterOptions{Namespace: "a", Values: set("NAMESPACE", "b")}, []string{"NAMESPACE"},
			"keep the one from Values.Set or the one from Namespace",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.options.Infrastructure = "typed"
			c.options.Values.Data = append(c.options.Values.Data, lcm.File{Content: []byte("CLUSTER_NAME: demo")})
			_, err := client.GenerateCluster(t.Context(), c.options)
			public, ok := errors.AsType[*lcm.Error](err)
			if !ok {
				t.Fatalf("got %v", err)
			}
			var got []string
			shown := err.Error()
			for _, part := range public.Unwrap() {
				if bad, ok := part.(*lcm.BadValueError); ok { //nolint:errorlint // Unwrap lists each one
					got, shown = append(got, bad.Variable), shown+"\n"+bad.Reason
				}
			}
			if !slices.Equal(got, c.want) || !strings.Contains(shown, c.says) || strings.Contains(shown, secret) ||
				strings.Contains(shown, "--") {
				t.Errorf("got %v, want %v and %q, in: %s", got, c.want, c.says, shown)
			}
		})
	}
}

func TestHintsOutliveAFleetsSummary(t *testing.T) {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	_, err := client.GenerateFleet(t.Context(), lcm.FleetOptions{
		ClusterOptions: lcm.ClusterOptions{Infrastructure: "acme"},
		FleetData:      []byte("CLUSTER_NAME: a\n---\nCLUSTER_NAME: b"), OutputDir: t.TempDir(),
	})
	public, ok := errors.AsType[*lcm.Error](err)
	if !ok || len(public.Hints) != 1 || !strings.Contains(public.Hints[0].CommandLine, "--set") ||
		err.Error() != public.Err.Error()+"\n"+public.Hints[0].API {
		t.Errorf("got %v", err)
	}
}

func TestOthersTextIsUntouched(t *testing.T) {
	const advice = "run `kubectl apply -f x --context y` with --all (-A), or `lcm bom lock --update`"
	client, err := lcm.New(lcm.Options{
		BOM: "vault://bom", CacheDir: t.TempDir(), ConfigDir: t.TempDir(),
		Loaders: map[string]lcm.Loader{"vault": func(context.Context, string) (fs.FS, error) { return nil, errors.New(advice) }},
	})
	if err != nil {
		t.Fatal(err)
	}
	_, fromLoader := client.ListProviders(t.Context())
	_, withHint := client.PruneCache(t.Context(), lcm.PruneOptions{})

	client, cleanUp := newClient(typed)
	defer cleanUp()
	overlay := fmt.Appendf(nil, "#@ load(\"@ytt:assert\", \"assert\")\n#@ assert.fail(%q)\n", advice)
	_, fromTemplate := client.GenerateCluster(t.Context(), lcm.ClusterOptions{
		Name: "demo", Infrastructure: "typed", MemoryOverlays: []lcm.Overlay{{Name: "strict", Content: overlay}},
	})
	for _, err := range []error{fromLoader, withHint, fromTemplate} {
		if err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v", err)
		}
	}
}
