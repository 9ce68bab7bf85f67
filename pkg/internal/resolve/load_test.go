package resolve

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// tree maps paths to the text of files.
type tree map[string]string

func (files tree) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func offlineFetcher(t *testing.T, onWarning func(string)) *fetch.Fetcher {
	fetcher := fetch.New(fetch.Options{Config: &config.Config{}, Notify: &message.Notifier{OnWarning: onWarning}, Offline: true})
	t.Cleanup(fetcher.Close)
	return fetcher
}

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func bomText(spec string) string { return "apiVersion: lcm/v1\nkind: BOM\nspec: {" + spec + "}\n" }

// includeChain returns BOMs that include each other to a depth.
func includeChain(depth int) tree {
	files, name := tree{}, BOMFile
	for i := range depth {
		next := fmt.Sprintf("%d.yaml", i)
		files[name], name = bomText("include: ["+next+"]"), next
	}
	files[name] = bomText("providers: [{name: addon-a, version: v1.0.0, source: a}]")
	return files
}

func TestLoad(t *testing.T) {
	t.Parallel()
	const newA = "providers: [{name: addon-a, version: v2.0.0, source: new}]"
	base := bomText("providers: [{name: addon-a, version: v1.0.0, source: a}, {name: addon-b, version: v1.0.0, source: b}]")
	over := func(spec string) tree {
		return tree{BOMFile: bomText(spec), "sub/bom.yaml": base, "new.yaml": bomText(newA)}
	}
	for name, test := range map[string]struct {
		files                tree
		key                  string
		want                 []string
		wantWarning, wantErr string
	}{
		"paths are relative to the file that names them": {
			files: over("include: [sub]"), want: []string{"addon-a v1.0.0 sub/a", "addon-b v1.0.0 sub/b"},
		},
		"an own entry replaces an included one in place": {
			files: over("include: [sub], " + newA), want: []string{"addon-a v2.0.0 new", "addon-b v1.0.0 sub/b"},
		},
		"a later include wins": {
			files: over("include: [sub, new.yaml]"), want: []string{"addon-a v2.0.0 new", "addon-b v1.0.0 sub/b"},
		},
		"an excluded entry that is listed again goes last": {
			files: over("include: [sub], exclude: [addon-a], " + newA), want: []string{"addon-b v1.0.0 sub/b", "addon-a v2.0.0 new"},
		},
		"a misspelt exclude warns": {
			files: over("include: [new.yaml], exclude: [addon-aa]"), want: []string{"addon-a v2.0.0 new"},
			wantWarning: `bom.yaml: exclude: no included BOM has "addon-aa"; did you mean "addon-a"?`,
		},
		"exclude":              {files: over("include: [sub], exclude: [addon-a]"), want: []string{"addon-b v1.0.0 sub/b"}},
		"one include twice":    {files: over("include: [new.yaml, new.yaml]"), want: []string{"addon-a v2.0.0 new"}},
		"at the depth limit":   {files: includeChain(16), want: []string{"addon-a v1.0.0 a"}},
		"past the depth limit": {files: includeChain(17), wantErr: "deeper than the limit of 16 levels"},
		"a cycle":              {files: over("include: [bom.yaml]"), wantErr: "includes form a cycle"},
		"a missing include":    {files: over("include: [gone.yaml]"), wantErr: "include: BOM: open "},
		"a web address":        {files: over("include: ['https://acme.example/bom.yaml']"), wantErr: "not a web address"},
		"a key for a file":     {files: over(newA), key: "cosign.pub", wantErr: "has no signature to check with the key: only one in"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, warnings := test.files.write(t), ""
			relative := func(text string) string {
				return filepath.ToSlash(strings.ReplaceAll(text, dir+string(filepath.Separator), ""))
			}
			loader := Loader{Fetcher: offlineFetcher(t, func(warning string) { warnings += relative(warning) })}
			loaded, err := loader.Load(t.Context(), filepath.Join(dir, BOMFile), fetch.SignersOf(test.key, nil))
			if failed(t, err, test.wantErr) {
				return
			}
			var got []string
			for _, provider := range loaded.Providers {
				got = append(got, provider.Name+" "+provider.Version+" "+relative(provider.Source))
			}
			if !slices.Equal(got, test.want) || warnings != test.wantWarning {
				t.Errorf("got %q and warning %q, want %q and %q", got, warnings, test.want, test.wantWarning)
			}
		})
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	loaded := &BOM{Source: BOMFile}
	for _, name := range []string{label.CoreName, label.KubeadmBootstrap, label.KubeadmControlPlane, "infrastructure-acme"} {
		provider := &Provider{}
		provider.Name, provider.Version = name, "v1.2.3"
		loaded.Providers = append(loaded.Providers, provider)
	}
	for name, test := range map[string]struct {
		kind                    label.Type
		selector, want, wantErr string
	}{
		"a full name":              {selector: "bootstrap-kubeadm", want: "bootstrap-kubeadm"},
		"a short name in any case": {selector: " ACME ", want: "infrastructure-acme"},
		"core":                     {selector: "core", want: "cluster-api"},
		"a version without its v":  {selector: "acme:1.2.3", want: "infrastructure-acme"},
		"a type picks one of two":  {kind: label.ControlPlane, selector: "kubeadm", want: "control-plane-kubeadm"},
		"an ambiguous name":        {selector: "kubeadm", wantErr: "name one of bootstrap-kubeadm, control-plane-kubeadm"},
		"another version":          {selector: "acme:v2.0.0", wantErr: "the BOM has version v1.2.3, not v2.0.0"},
		"another type":             {kind: label.IPAM, selector: "acme", wantErr: `unknown ipam provider "acme" in the BOM bom.yaml`},
		"a misspelling":            {selector: "acne", wantErr: `did you mean "acme"?`},
		"nothing":                  {wantErr: `unknown provider ""`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := loaded.Find(test.kind, test.selector)
			if !failed(t, err, test.wantErr) && got.Name != test.want {
				t.Errorf("got %s, want %s", got.Name, test.want)
			}
		})
	}
}
