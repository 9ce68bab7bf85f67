//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func byName(objects []*unstructured.Unstructured) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range objects {
		named[object.GetAPIVersion()+" "+object.GetKind()+" "+object.GetName()] = object.Object
	}
	return named
}

// clusterScoped returns the kinds that the CRDs of a release define as cluster-scoped.
func clusterScoped(t testing.TB, dir string) []string {
	var kinds []string
	for _, file := range harness.Must(filepath.Glob(filepath.Join(dir, "*components*.yaml")))(t) {
		for document := range strings.SplitSeq(read(t, file), "\n---\n") {
			if strings.Contains(document, "\n  scope: Cluster\n") {
				kinds = append(kinds, harness.At(harness.Objects(t, document)[0].Object, "spec.names.kind").(string))
			}
		}
	}
	return kinds
}

// requireWholeCorpus keeps a corpus that lacks releases or rows from passing with less to compare.
func requireWholeCorpus(t *testing.T, all []row) {
	for _, r := range slices.DeleteFunc(listedReleases(t), func(r listedRelease) bool { return r.Folder != "" }) {
		if !hasRelease(t, r.String()) {
			t.Fatalf("the corpus lacks %s; build a new one with `make corpus`", r)
		}
	}
	templates := harness.Must(filepath.Glob(corpus(t, "providers", "*", "*", "cluster-template*.yaml")))(t)
	if len(all) == 0 || len(all) != len(templates) {
		t.Fatalf("expected.tsv has %d rows for %d templates", len(all), len(templates))
	}
	if !hasRelease(t, unreleasedVCD) {
		t.Logf("skipping the templates of %s, which is no release and is not in this corpus", unreleasedVCD)
	} else if len(all) < 152 {
		t.Fatalf("the corpus has only %d templates", len(all))
	}
}

// TestCorpus takes every release through a real registry, and compares every template with clusterctl's output.
func TestCorpus(t *testing.T) {
	t.Parallel()
	registry, user := dockerRegistry(t), harness.NewUser(t)
	pushed, scoped := map[release]string{}, map[string][]string{}
	for _, r := range releases(t) {
		pushed[r] = strings.TrimSpace(user.LCM("bundle", "push", r.dir, "oci://"+registry+"/"+r.name).Stdout)
		scoped[r.name+"/"+r.version] = clusterScoped(t, r.dir)
	}
	source := func(r release) string { return pushed[r] }
	for _, r := range releases(t) {
		user.LCM("provider", "pull", r.name, "--bom", user.Write("pull.yaml", corpusBOM(t, source, r.name+"/"+r.version)))
	}
	all := rows(t)
	requireWholeCorpus(t, all)
	for _, r := range all {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			user := user.For(t)
			args := r.args(t, "--offline", "--validate", "off", "--bom", r.bom(user, source))
			got := harness.Objects(t, user.LCM(args...).Stdout)
			// No real template may be taken for one that exposes a secret.
			user.LCM(append(args, "--output-dir", t.TempDir(), "--layout", "gitops", "--secrets", "separate")...)
			want := harness.Objects(t, read(t, corpus(t, "expected", r.String()+".yaml")))
			for _, object := range want {
				if slices.Contains(scoped[r.release()], object.GetKind()) {
					object.SetNamespace("")
				}
			}
			if r.exact && len(got) != len(want) {
				t.Errorf("got %d objects, want %d", len(got), len(want))
			}
			named := byName(got)
			for name, object := range byName(want) {
				if diff := cmp.Diff(object, named[name]); diff != "" {
					t.Errorf("%s (-want +got):\n%s", name, diff)
				}
			}
		})
	}
}

// TestOras checks both directions: oras restores lcm's artifact, and lcm reads what oras pushes.
func TestOras(t *testing.T) {
	t.Parallel()
	needTools(t, "oras")
	registry, user := dockerRegistry(t), harness.NewUser(t)
	dir := corpus(t, "providers", "infrastructure-gcp", "v1.12.0")
	user.LCM("bundle", "push", dir, "oci://"+registry+"/lcm:v1")
	user.Run("oras", "pull", "--plain-http", registry+"/lcm:v1", "-o", "pulled")
	user.Run("diff", "-r", dir, "pulled")

	user.Run("oras", "push", "--plain-http", registry+"/folder:v1", "pulled")
	user.Run("sh", "-c", "cd pulled && oras push --plain-http "+registry+"/files:v1 *")
	for _, name := range []string{"folder", "files"} {
		user.LCM("bundle", "pull", "oci://"+registry+"/"+name+":v1", name)
		user.Run("diff", "-r", dir, name)
	}
}

// clusterctlUser returns a user whose clusterctl finds every provider in the corpus, and asks no server.
func clusterctlUser(t testing.TB) *harness.User {
	needTools(t, "clusterctl")
	user := harness.NewUser(t)
	types := map[string]string{
		"bootstrap-": "Bootstrap", "control-plane-": "ControlPlane",
		"infrastructure-": "Infrastructure", "ipam-": "IPAM", "addon-": "Addon",
	}
	newest := newestReleases(t)
	config := fmt.Sprintf("cert-manager: {url: %q, version: %s}\nproviders:\n",
		filepath.Join(newest["cert-manager"].dir, "cert-manager.yaml"), newest["cert-manager"].version)
	delete(newest, "cert-manager")
	for _, r := range newest {
		name, kind := r.name, "Core"
		for prefix, other := range types {
			if short, ok := strings.CutPrefix(r.name, prefix); ok {
				name, kind = short, other
			}
		}
		files := harness.Must(filepath.Glob(filepath.Join(r.dir, "*components*.yaml")))(t)
		config += fmt.Sprintf("- {name: %s, type: %sProvider, url: %q}\n", name, kind, files[len(files)-1])
	}
	configFile := user.Write("home/.config/cluster-api/clusterctl.yaml", config)
	return user.With("CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off", "CLUSTERCTL_CONFIG="+configFile)
}

// credentials gives the components of the corpus their required values.
var credentials = []string{
	"GCP_B64ENCODED_CREDENTIALS=ZmFrZQ==", "AWS_B64ENCODED_CREDENTIALS=ZmFrZQ==",
	"VSPHERE_USERNAME=user", "VSPHERE_PASSWORD=fake-password",
}

// withoutEmpty undoes clusterctl's round trip through Go types, which adds and removes empty fields
// and rewrites quantities.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			if field = withoutEmpty(field); field != nil && key != "status" {
				fields[key] = field
			}
		}
		if len(fields) > 0 {
			return fields
		}
	case []any:
		var items []any
		for _, item := range value {
			items = append(items, withoutEmpty(item))
		}
		if len(items) > 0 {
			return items
		}
	default:
		if quantity, err := resource.ParseQuantity(fmt.Sprint(value)); err == nil {
			return quantity.String()
		}
		if value != "" && value != false {
			return value
		}
	}
	return nil
}

func TestComponentsMatchClusterctl(t *testing.T) {
	t.Parallel()
	user := clusterctlUser(t).With(credentials...)
	got := byName(harness.Objects(t, user.LCM("management-cluster", "generate", "--bom", user.Write("bom.yaml", corpusBOM(t, fromFolder)),
		"-i", "aws,azure,docker,gcp,hetzner,openstack,vcd,vsphere",
		"--bootstrap", "rke2", "--control-plane", "rke2", "--ipam", "in-cluster", "--addon", "helm").Stdout))
	for _, provider := range []string{
		"--core=cluster-api", "-b=kubeadm", "-c=kubeadm", "-b=rke2", "-c=rke2", "--ipam=in-cluster", "--addon=helm",
		"-i=aws", "-i=azure", "-i=docker", "-i=gcp", "-i=hetzner", "-i=openstack", "-i=vsphere",
		"-i=vcd:" + newestReleases(t)["infrastructure-vcd"].version,
	} {
		for name, want := range byName(harness.Objects(t, user.Run("clusterctl", "generate", "provider", provider).Stdout)) {
			if diff := cmp.Diff(withoutEmpty(want), withoutEmpty(got[name])); diff != "" {
				t.Errorf("%s: %s (-clusterctl +lcm):\n%.1500s", provider, name, diff)
			}
		}
	}
}

// TestOneFolderOfSeveralProviders lays core, kubeadm and docker out as Cluster API's own release does.
func TestOneFolderOfSeveralProviders(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	names := []string{"cluster-api", "bootstrap-kubeadm", "control-plane-kubeadm", "infrastructure-docker"}
	for _, name := range names {
		for _, entry := range harness.Must(os.ReadDir(corpus(t, "providers", name, "v1.14.0")))(t) {
			user.Write("release/"+entry.Name(), read(t, corpus(t, "providers", name, "v1.14.0", entry.Name())))
		}
	}
	user.Write("release/cluster-api-components.yaml",
		user.Read("release/core-components.yaml")+"---\n"+user.Read("release/bootstrap-components.yaml"))
	together := user.Write("together.yaml", corpusBOM(t, func(r release) string {
		if slices.Contains(names, r.name) {
			return "./release"
		}
		return r.dir
	}))
	apart := user.Write("apart.yaml", corpusBOM(t, fromFolder))
	generate := func(bom string) string {
		return user.LCM("management-cluster", "generate", "-i", "docker", "--bom", bom).Stdout
	}
	if generate(together) != generate(apart) {
		t.Error("one folder gives other components than four")
	}
	harness.Contains(t, user.LCM("provider", "get", "cluster-api", "--bom", together, "-o", "json").Stdout, `"plans": []`)
	harness.Contains(t, user.LCM("provider", "get", "docker", "--bom", together).Stdout, "development, development-mp, in-memory")
}
