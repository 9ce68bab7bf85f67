package resolve

import (
	"maps"
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
)

func providerText(spec string) string {
	return "apiVersion: lcm/v1\nkind: Provider\nmetadata: {name: addon-acme}\nspec: {" + spec + "}\n"
}

func TestBundleFiles(t *testing.T) {
	t.Parallel()
	const remote = "base: {source: 'oci://acme.example/base:v1'}"
	own := func(spec string) tree { return tree{"own/provider.yaml": providerText(spec), "own/a": "own"} }
	with := func(files, more tree) tree {
		maps.Copy(files, more)
		return files
	}
	for name, test := range map[string]struct {
		files   tree
		base    *bom.Base
		policy  FetchPolicy
		want    tree
		wantErr string
	}{
		"the nearest file wins": {
			files: with(own("base: {source: ../mid}"), tree{
				"mid/provider.yaml": providerText("base: {source: ../low}"), "mid/a": "mid", "mid/b": "mid", "low/b": "low", "low/c": "low",
			}),
			want: tree{"a": "own", "b": "mid", "c": "low"},
		},
		"the entry replaces the base, and so the version": {
			files: with(own("version: v9.0.0, "+remote), tree{"other/b": "other"}), base: &bom.Base{Source: "other"},
			want: tree{"a": "own", "b": "other"},
		},
		"another name": {
			files:   tree{"own/provider.yaml": "apiVersion: lcm/v1\nkind: Provider\nmetadata: {name: addon-other}\n"},
			wantErr: "is named addon-other",
		},
		"Local skips a remote base":  {files: own(remote), policy: Local, want: tree{"a": "own"}},
		"Cached needs a remote base": {files: own(remote), policy: Cached, wantErr: "base: oci://acme.example/base:v1: not in the cache"},
		"a cycle of bases":           {files: own("base: {source: .}"), wantErr: "addon-acme: bases are nested more than 8 deep"},
		"another version":            {files: own("version: v9.0.0"), wantErr: "has version v9.0.0, not v1.0.0"},
		"no bundle":                  {files: tree{"own/README.md": ""}, wantErr: "holds no bundle files"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			entry := bom.Entry{Name: "addon-acme", Version: "v1.0.0", Source: "own", Base: test.base}
			provider, err := NewProvider(offlineFetcher(t, nil), entry, test.files.write(t))
			if err != nil {
				t.Fatal(err)
			}
			got, err := readFiles(t, provider, test.policy)
			if !failed(t, err, test.wantErr) && !maps.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

// readFiles returns a provider's files other than provider.yaml.
func readFiles(t *testing.T, provider *Provider, policy FetchPolicy) (tree, error) {
	opened, err := provider.Open(t.Context())
	if err != nil {
		return nil, err
	}
	files, err := opened.Files(t.Context(), policy)
	if err != nil {
		return nil, err
	}
	texts := tree{}
	for name, file := range files {
		data, err := file.Read()
		if err != nil {
			return nil, err
		}
		texts[name] = string(data)
	}
	delete(texts, bundle.ProviderFile)
	return texts, nil
}

func TestUnmet(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		present string
		want    []string
	}{
		"in range":              {present: "v1.11.0"},
		"a prerelease in range": {present: "v1.12.0-rc.1"},
		"too old":               {present: "v1.10.9", want: []string{"requires cluster-api >=1.11, not v1.10.9"}},
		"not a version":         {present: "main", want: []string{"requires cluster-api >=1.11, not main"}},
		"absent":                {want: []string{"requires cluster-api >=1.11, which is absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opened := &Bundle{Spec: bundle.Spec{Requires: map[string]string{"cluster-api": ">=1.11"}}}
			var got []string
			for _, unmet := range opened.Unmet(func(string) string { return test.present }) {
				got = append(got, unmet.String())
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
