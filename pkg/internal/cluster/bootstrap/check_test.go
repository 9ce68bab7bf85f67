package bootstrap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func parse(t *testing.T, documents ...string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test", []byte("{"+strings.Join(documents, "}\n---\n{")+"}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestCheck(t *testing.T) {
	const (
		core    = "apiVersion: cluster.x-k8s.io/v1beta2, metadata: {name: a}, "
		cluster = core + "kind: Cluster"
		workers = core + "kind: MachineDeployment, spec: {replicas: 1}"
		none    = core + "kind: MachineDeployment, spec: {replicas: 0}"
		kubeadm = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: a}, " +
			"spec: {kubeadmConfigSpec: "
		chart = "apiVersion: addons.cluster.x-k8s.io/v1, kind: Chart, metadata: {name: a}"
		plain = kubeadm + "{}}"
		cni   = "apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: 'path: /etc/cni/net.d'}"
	)
	var components []string
	for _, kind := range []string{"Cluster", "ClusterClass", "MachineDeployment", "controlplane.KubeadmControlPlane", "addons.Chart"} {
		at := strings.LastIndex(kind, ".") + 1
		components = append(components, fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
			"metadata: {name: a}, spec: {group: %scluster.x-k8s.io, names: {kind: %s}}", kind[:at], kind[at:]))
	}
	components = append(components, "apiVersion: apps/v1, kind: Deployment, metadata: {labels: {cluster.x-k8s.io/provider: cluster-api}}, "+
		"spec: {template: {spec: {containers: [{args: ['--feature-gates=MachinePool=true,ClusterTopology=false']}]}}}")
	for name, row := range map[string]struct {
		documents []string
		want      string
	}{
		"sound":             {[]string{cluster, plain, workers, cni}, ""},
		"a closed gate":     {[]string{cluster, core + "kind: ClusterClass"}, "CLUSTER_TOPOLOGY is true"},
		"no CNI":            {[]string{cluster, plain, workers}, "no network plugin"},
		"a command":         {[]string{cluster, kubeadm + "{postKubeadmCommands: [kubectl apply -f net.yaml]}}", workers}, ""},
		"another add-on":    {[]string{cluster, plain, workers, chart}, ""},
		"not kubeadm":       {[]string{cluster}, ""},
		"no workers":        {[]string{cluster, plain, none, cni}, "no workers"},
		"no taint":          {[]string{cluster, kubeadm + "{initConfiguration: {nodeRegistration: {taints: []}}}}", cni}, ""},
		"topology's":        {[]string{cluster + ", spec: {topology: {workers: {machinePools: [{replicas: 2}]}}}", plain, cni}, ""},
		"a provider's kind": {[]string{cluster, "apiVersion: acme.example/v1, kind: Site, metadata: {name: a}"}, "Site.acme.example"},
	} {
		err := Check(parse(t, row.documents...), parse(t, components...))
		if (err == nil) != (row.want == "") || err != nil && !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: got %v, want %q", name, err, row.want)
		}
	}
}

func TestHostPaths(t *testing.T) {
	dir := t.TempDir()
	controller := fmt.Sprintf("apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {volumes: "+
		"[{hostPath: {path: %q}}, {hostPath: {path: %q}}, {emptyDir: {}}]}}}", dir, dir+"/absent")
	if got := hostPaths(parse(t, controller, controller)); !slices.Equal(got, []string{dir}) {
		t.Errorf("got %v", got)
	}
}
