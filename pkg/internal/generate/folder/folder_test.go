package folder

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A fleet maps NAMESPACE/NAME to the objects that a cluster has beside its Cluster, each as KIND/NAME or KIND/NAME=DATA.
type fleet map[string][]string

var apart, forGit = Shape{Secrets: Separate}, Shape{Layout: GitOps, Secrets: Inline}

// write gives a fleet to a folder, and returns its files and the warnings.
func write(t *testing.T, options Options, clusters fleet) (files []File, warnings string, err error) {
	t.Helper()
	options.Notify = &message.Notifier{OnWarning: func(text string) { warnings += text + "\n" }}
	options.Fleet = cmp.Or(options.Fleet, filepath.Join(options.Dir, "fleet"))
	f, err := Open(t.Context(), options)
	if err != nil {
		return nil, warnings, err
	}
	defer f.Close()
	var added []*Cluster
	for _, key := range slices.Sorted(maps.Keys(clusters)) {
		namespace, name, _ := strings.Cut(key, "/")
		objects := []*manifest.Object{object("cluster.x-k8s.io/v1beta2", "Cluster", namespace, name)}
		for _, other := range clusters[key] {
			kind, name, _ := strings.Cut(other, "/")
			name, data, _ := strings.Cut(name, "=")
			objects = append(objects, object("v1", kind, namespace, name))
			objects[len(objects)-1].Put(data, "data", "value")
		}
		cluster, err := f.Add(t.Context(), namespace, name, f.Apply(objects, nil), false)
		if err != nil {
			return nil, warnings, err
		}
		added = append(added, cluster)
	}
	files, err = f.Commit(t.Context(), added)
	return files, warnings, err
}

func object(apiVersion, kind, namespace, name string) *manifest.Object {
	metadata := map[string]any{"name": name, "namespace": namespace}
	return manifest.New(map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": metadata})
}

// contentOf maps each YAML file of a folder to its objects or, for a kustomization, its resources.
func contentOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".yaml" {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		objects, err := manifest.Parse(name, data, nil)
		found[name] = strings.Trim(fmt.Sprint(objects), "[]")
		if err == nil && objects[0].GetKind() == "Kustomization" {
			found[name] = strings.Trim(fmt.Sprint(objects[0].Object["resources"]), "[]")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// edit replaces a file's text, which is "" for a file that does not exist.
func edit(t *testing.T, path string, change func(text string) string) {
	t.Helper()
	data, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(change(string(data))), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestLayouts(t *testing.T) {
	secret, sharing := fleet{"ns/a": {"Secret/s"}}, fleet{"ns/a": {"ConfigMap/c"}, "ns/b": {"ConfigMap/c", "ConfigMap/own"}}
	gitOps := func(resources string, files map[string]string) map[string]string {
		files["kustomization.yaml"], files["ns/_namespace.yaml"] = "ns", "Namespace/ns"
		files["ns/kustomization.yaml"] = "_namespace.yaml " + resources
		return files
	}
	for _, c := range []struct {
		name    string
		options Options
		// before is written first, with the same options.
		before, now fleet
		want        map[string]string
		warning     string
	}{
		{name: "plain", now: secret, want: map[string]string{"ns/a.yaml": "Cluster/a Secret/s"}},
		{
			name: "no Secrets", options: Options{Shape: Shape{Secrets: Omit}}, now: secret,
			want: map[string]string{"ns/a.yaml": "Cluster/a"},
		},
		{
			name: "Secrets apart", options: Options{Shape: apart}, now: secret,
			want: map[string]string{"ns/a.yaml": "Cluster/a", "ns/a.secrets.yaml": "Secret/s"},
		},
		{
			name: "a dropped cluster stays", before: fleet{"m/b": nil}, now: fleet{"ns/a": nil},
			want: map[string]string{"ns/a.yaml": "Cluster/a", "m/b.yaml": "Cluster/b"}, warning: "b.yaml, which stays",
		},
		{
			name: "a dropped cluster is pruned with its Secrets", options: Options{Prune: true, Shape: apart},
			before: fleet{"m/b": {"Secret/s"}}, now: fleet{"ns/a": nil}, want: map[string]string{"ns/a.yaml": "Cluster/a"},
		},
		{
			name: "gitops writes a shared object once", options: Options{Shape: forGit}, now: sharing,
			want: gitOps("_shared.yaml a.yaml b.yaml",
				map[string]string{"ns/_shared.yaml": "ConfigMap/c", "ns/a.yaml": "Cluster/a", "ns/b.yaml": "Cluster/b ConfigMap/own"}),
		},
		{
			name: "gitops keeps a dropped cluster listed, with what it shares", options: Options{Shape: forGit},
			before: sharing, now: fleet{"ns/a": nil}, warning: "b.yaml, which stays",
			want: gitOps("_shared.yaml a.yaml b.yaml",
				map[string]string{"ns/_shared.yaml": "ConfigMap/c", "ns/a.yaml": "Cluster/a", "ns/b.yaml": "Cluster/b ConfigMap/own"}),
		},
		{
			name: "gitops prunes", options: Options{Shape: forGit, Prune: true}, before: sharing, now: fleet{"ns/a": {"ConfigMap/c"}},
			warning: "cluster ns/b needs ConfigMap/own, so",
			want: gitOps("a.yaml", map[string]string{"ns/a.yaml": "Cluster/a ConfigMap/c"}),
		},
		{
			name: "gitops deletes a shared file that no cluster needs", options: Options{Shape: forGit},
			before: sharing, now: fleet{"ns/a": nil, "ns/b": nil},
			want: gitOps("a.yaml b.yaml", map[string]string{"ns/a.yaml": "Cluster/a", "ns/b.yaml": "Cluster/b"}),
		},
		{
			name: "a cluster called kustomization", options: Options{Shape: forGit}, now: fleet{"ns/kustomization": nil},
			want: gitOps("kustomization.cluster.yaml", map[string]string{"ns/kustomization.cluster.yaml": "Cluster/kustomization"}),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.options.Dir = t.TempDir()
			if _, _, err := write(t, c.options, c.before); err != nil {
				t.Fatal(err)
			}
			_, warnings, err := write(t, c.options, c.now)
			if got := contentOf(t, c.options.Dir); err != nil || !maps.Equal(got, c.want) {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
			if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("got the warnings %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestCheckComparesAndWritesNothing(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	written := fleet{"ns/same": nil, "ns/changed": nil, "ns/dropped": nil, "ns/crlf": nil, "ns/sops": nil}
	if _, _, err := write(t, options, written); err != nil {
		t.Fatal(err)
	}
	edit(t, filepath.Join(options.Dir, "ns", "crlf.yaml"), func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })
	edit(t, filepath.Join(options.Dir, "ns", "sops.yaml"), func(text string) string { return text + "data: ENC[AES256_GCM,data:a]\n" })
	before := contentOf(t, options.Dir)
	options.Check, options.Prune = true, true
	now := fleet{"ns/same": nil, "ns/changed": {"ConfigMap/c"}, "ns/new": nil, "ns/crlf": nil, "ns/sops": nil}
	files, warnings, err := write(t, options, now)
	var differing []string
	for _, file := range files {
		if file.Changed {
			differing = append(differing, fmt.Sprint(filepath.Base(file.Path), " ", file.Removed))
		}
	}
	if want := []string{"changed.yaml false", "new.yaml false", "dropped.yaml true"}; err != nil || !slices.Equal(differing, want) {
		t.Errorf("got %q, %v", differing, err)
	}
	if after := contentOf(t, options.Dir); !maps.Equal(before, after) || !strings.Contains(warnings, "sops.yaml is encrypted") {
		t.Errorf("the folder has %q, and the warnings are %q", after, warnings)
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	for _, c := range []struct {
		options  Options
		clusters fleet
		want     string
	}{
		{Options{Shape: apart}, fleet{"ns/a": {"Secret/s"}, "ns/a.secrets": nil}, "two clusters would write"},
		{Options{Shape: forGit}, fleet{"ns/a": nil}, "kustomization.yaml is not lcm's"},
		{Options{Shape: Shape{Layout: GitOps}}, fleet{"ns/a": {"Secret/s"}}, "would hold them in plain text"},
	} {
		c.options.Dir = t.TempDir()
		edit(t, filepath.Join(c.options.Dir, "kustomization.yaml"), func(string) string {
			return "{apiVersion: v1, kind: Kustomization, resources: [mine]}"
		})
		_, _, err := write(t, c.options, c.clusters)
		got := contentOf(t, c.options.Dir)
		if err == nil || !strings.Contains(err.Error(), c.want) || !maps.Equal(got, map[string]string{"kustomization.yaml": "mine"}) {
			t.Errorf("got %v and %q, want %q", err, got, c.want)
		}
	}
}

func TestAFileWithASecretIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes here")
	}
	for name, options := range map[string]Options{
		"a.yaml": {}, "a.secrets.yaml": {Shape: apart}, "_shared.yaml": {Shape: forGit},
	} {
		options.Dir = t.TempDir()
		if _, _, err := write(t, options, fleet{"ns/a": {"Secret/s"}, "ns/b": {"Secret/s"}}); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(filepath.Join(options.Dir, "ns", name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
}
