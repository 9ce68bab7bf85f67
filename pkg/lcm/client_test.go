package lcm_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func TestHostsOwnSources(t *testing.T) {
	bundle := func(name string) fs.FS {
		return fstest.MapFS{"cluster-template.yaml": {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}")}}
	}
	bomWith := func(spec string) fs.FS {
		return fstest.MapFS{"bom.yaml": {Data: []byte("{apiVersion: lcm/v1, kind: BOM, spec: {" + spec + "}}")}}
	}
	vault := map[string]fs.FS{
		"vault://loaded": bundle("from-loader"),
		"vault://good":   bomWith("providers: [{name: infrastructure-a, version: v1.0.0, source: 'vault://loaded'}]"),
		"vault://bad":    bomWith("include: ['vault://good', 'vault://missing']"),
	}
	newClient := func(bom string) *lcm.Client {
		client, err := lcm.New(lcm.Options{BOM: bom, CacheDir: t.TempDir(), ConfigDir: t.TempDir(),
			Bundles: []lcm.Bundle{{Name: "infrastructure-b", Version: "v1.0.0", Files: bundle("from-memory")}},
			Loaders: map[string]lcm.Loader{"vault": func(_ context.Context, source string) (fs.FS, error) {
				if vault[source] == nil {
					return nil, fs.ErrNotExist
				}
				return vault[source], nil
			}}})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	for provider, want := range map[string]string{"a": "from-loader", "b": "from-memory"} {
		manifest, err := newClient("vault://good").GenerateCluster(t.Context(), lcm.ClusterOptions{Name: "demo", Infrastructure: provider})
		if err != nil || !strings.Contains(string(manifest), want) {
			t.Errorf("%s: got %s, %v", provider, manifest, err)
		}
	}
	if providers, err := newClient("vault://bad").ListProviders(t.Context()); providers != nil || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a BOM with a broken include gave %v, %v", providers, err)
	}
}
