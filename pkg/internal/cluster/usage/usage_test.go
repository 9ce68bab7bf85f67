package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// testKinds has the kinds of each API version. The provider acme is made up.
var testKinds = map[string][]string{
	"v1":                              {"Secret", "ConfigMap", "Namespace", "Pod"},
	"cluster.x-k8s.io/v1beta2":        {"Cluster", "ClusterClass", "MachineDeployment", "MachineSet", "Machine"},
	"addons.cluster.x-k8s.io/v1beta2": {"ClusterResourceSet"},
	"acme.example/v1":                 {"Site", "Identity", "MachineTemplate", "ConfigTemplate", "Unused"},
	"planes.acme.example/v1":          {"Plane"},
}

// parse reads documents such as "Secret/a: data: {}". The namespace is ns, unless the name is NAMESPACE:NAME.
// "Record/CLUSTER: Secret/a" is the record of a cluster with that object, and one with no object is damaged.
func parse(t *testing.T, documents ...string) (objects []*manifest.Object) {
	t.Helper()
	for _, document := range documents {
		head, content, _ := strings.Cut(document, ": ")
		kind, name, _ := strings.Cut(head, "/")
		namespace, name, hasNamespace := strings.Cut(name, ":")
		if !hasNamespace {
			namespace, name = "ns", namespace
		}
		if kind == "Record" {
			var record state.Cluster
			if content != "" {
				record.Pending = &state.Revision{Manifest: []map[string]any{parse(t, content)[0].Object}}
			}
			objects = append(objects, record.Secrets(namespace, name)...)
			continue
		}
		parsed, err := manifest.Parse(head, []byte("{apiVersion: v1, kind: "+kind+", "+content+"}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		for version, names := range testKinds {
			if slices.Contains(names, kind) {
				parsed[0].SetAPIVersion(version)
			}
		}
		parsed[0].SetNamespace(namespace)
		parsed[0].SetName(name)
		objects = append(objects, parsed[0])
	}
	return objects
}

// graphOf returns the graph of a server with the Cluster demo and some documents, and those objects. Each of
// refused is "KIND in NAMESPACE", where * is any, and all is the list of all namespaces.
func graphOf(t *testing.T, documents []string, fault kubetest.Fault, refused ...string) (*Graph, manifest.Index) {
	t.Helper()
	var served []schema.GroupVersionKind
	for _, version := range slices.Sorted(maps.Keys(testKinds)) {
		for _, kind := range testKinds[version] {
			served = append(served, schema.FromAPIVersionAndKind(version, kind))
		}
	}
	server, err := kubetest.New("{type: object, x-kubernetes-preserve-unknown-fields: true}", served...)
	if err != nil {
		t.Fatal(err)
	}
	objects := parse(t, append([]string{"Cluster/demo"}, documents...)...)
	index := manifest.NewIndex(objects)
	for _, object := range slices.DeleteFunc(objects, func(object *manifest.Object) bool { return index[object.Key()] != object }) {
		if _, err := server.Store(kubetest.Write{Manager: "someone"}, object); err != nil {
			t.Fatal(err)
		}
	}
	server.Intercept = func(r kubetest.Request) kubetest.Fault {
		namespace := cmp.Or(r.Key.Namespace, "all")
		for _, form := range []string{r.Key.Kind + " in " + namespace, r.Key.Kind + " in *", "* in " + namespace} {
			if slices.Contains(refused, form) {
				return fault
			}
		}
		return kubetest.NoFault
	}
	client, err := kube.New(t.Context(), server.Config("user"), "ns", new(message.Notifier))
	if err != nil {
		t.Fatal(err)
	}
	return New(client), manifest.NewIndex(server.All())
}

func keyOf(t *testing.T, name string) manifest.Key { return parse(t, name)[0].Key() }

func ref(kind, name string) string {
	group := "acme.example"
	if kind == "Plane" {
		group = "planes." + group
	}
	return fmt.Sprintf("{apiGroup: %s, kind: %s, name: %s}", group, kind, name)
}

func workers(name, cluster, kind string) string {
	return fmt.Sprintf("%s: spec: {clusterName: %s, replicas: 1, template: {spec: {infrastructureRef: %s}}}", name, cluster, ref(kind, "x"))
}

// far is a cluster in another namespace, which reaches the Secret x through an identity.
var far = []string{
	"Cluster/far:b: spec: {infrastructureRef: " + ref("Site", "b") + "}",
	"Site/far:b: spec: {identityRef: {name: x, namespace: ns}}",
	"Identity/x: spec: {secretName: x}",
}

const resourceSet = "ClusterResourceSet/set: spec: {clusterSelector: {matchLabels: {cni: a}}, resources: [{kind: Secret, name: x}]}"

func TestOtherUsers(t *testing.T) {
	class := []string{
		"Cluster/far:b: spec: {topology: {classRef: {name: c, namespace: shared}}}",
		"ClusterClass/shared:c: spec: {infrastructure: {templateRef: " + ref("MachineTemplate", "x") + "}}",
		"MachineTemplate/shared:x: spec: {secretRef: {name: x, namespace: ns}}",
	}
	planeOf := func(spec string) []string {
		return []string{"Cluster/b: spec: {controlPlaneRef: " + ref("Plane", "b") + "}", "Plane/b: spec: " + spec, far[2]}
	}
	for _, c := range []struct {
		name, object     string
		objects, refused []string
		want             string
	}{
		{"only its own cluster", "MachineTemplate/x", []string{workers("MachineDeployment/a", "demo", "MachineTemplate")}, nil, ""},
		{"a neighbour", "MachineTemplate/x", []string{"Cluster/b", workers("MachineSet/a", "b", "MachineTemplate")}, nil, "cluster ns/b"},
		{"a namesake", "MachineTemplate/x", []string{far[0], workers("MachineDeployment/far:a", "b", "MachineTemplate")}, nil, ""},
		{"an identity", "Identity/x", far, nil, "cluster far/b"},
		{"its Secret", "Secret/x", far, nil, "cluster far/b"},
		{"a class", "ClusterClass/shared:c", class, nil, "cluster far/b"},
		{"its template", "MachineTemplate/shared:x", class, nil, "cluster far/b"},
		{"a control plane of any group", "MachineTemplate/x", planeOf("{a: " + ref("MachineTemplate", "x") + "}"), nil, "cluster ns/b"},
		{"a kind of another group", "Secret/x", planeOf("{identityRef: {kind: Identity, name: x}}"), nil, "cluster ns/b"},
		{"an add-on", "Secret/x", []string{resourceSet, "Cluster/b: metadata: {labels: {cni: a}}", "Cluster/c"}, nil, "cluster ns/b"},
		{"a cluster that has only its record yet", "Secret/x", []string{"Record/far:b: Secret/x"}, nil, "cluster far/b"},

		{"a damaged record", "Secret/x", []string{"Record/b"}, nil, "possibly cluster ns/b, whose record is damaged"},
		{"its own damaged record", "Secret/x", []string{"Record/demo"}, nil, ""},
		{"another team's damaged record", "Secret/x", []string{"Record/far:b"}, nil, ""},
		{"the same, for a shared object", "Secret/shared:x", []string{"Record/far:b"}, nil, "possibly cluster far/b"},
		{"no records", "MachineTemplate/x", nil, []string{"Secret in *"}, "possibly a cluster in namespace ns"},
		{"one namespace only", "Secret/x", nil, []string{"* in all"}, "possibly a Cluster of another namespace"},
		{"which is enough for a template", "MachineTemplate/x", nil, []string{"* in all"}, ""},
		{"a kind in use is forbidden", "Secret/y", far, []string{"Site in all", "Site in far"}, "possibly a Site in namespace far"},
		{"a kind that nothing uses is", "Secret/y", far, []string{"Unused in *"}, ""},
		{"each namespace is allowed", "Secret/x", far, []string{"Site in all"}, "cluster far/b"},
		{"that of a class too", "Secret/x", class, []string{"ClusterClass in all"}, "cluster far/b"},
		{"a namespace without clusters", "Secret/empty:x", far, []string{"Site in all"}, "possibly an object in namespace empty"},
	} {
		graph, _ := graphOf(t, c.objects, kubetest.Forbids, c.refused...)
		users, err := graph.OtherUsers(t.Context(), keyOf(t, "Cluster/demo"), keyOf(t, c.object))
		if err != nil || (len(users) == 0) != (c.want == "") || len(users) > 1 || !strings.HasPrefix(strings.Join(users, ""), c.want) {
			t.Errorf("%s: got %q, %v, want %q", c.name, users, err, c.want)
		}
	}
}

func TestFailedReadGivesNoVerdict(t *testing.T) {
	for _, refused := range []string{"Cluster in *", "Secret in *", "Identity in *"} {
		graph, live := graphOf(t, append(slices.Clone(far), "Secret/y"), kubetest.Fails, refused)
		verdicts, err := graph.Judge(t.Context(), Unused(keyOf(t, "Cluster/demo"), []*manifest.Object{live[keyOf(t, "Secret/y")]}, nil))
		if err == nil || verdicts != nil {
			t.Errorf("%s: got %v, %v", refused, verdicts, err)
		}
	}
}

func TestJudge(t *testing.T) {
	own := keyOf(t, "Cluster/demo")
	type occasion func([]*manifest.Object) Removal
	unused := func(objects []*manifest.Object) Removal { return Unused(own, objects, nil) }
	withCluster := func(objects []*manifest.Object) Removal { return WithCluster(own, objects) }
	dropped := func(remaining ...string) occasion {
		return func(objects []*manifest.Object) Removal {
			return Dropped(own, objects, parse(t, remaining...), map[manifest.Key]bool{keyOf(t, "ConfigTemplate/old"): true})
		}
	}
	const (
		template, secret = "MachineTemplate/x", "Secret/x"
		protected        = "metadata: {annotations: {" + contract.ProtectionAnnotation + ": 'true'}}"
		reads            = "spec: {secretName: x}"
		// The server numbers its UIDs from 2, in the order of the Cluster, the candidates and the other objects.
		ownedByCluster = "metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-2}]}, "
		madeSet        = "MachineSet/a: metadata: {ownerReferences: " +
			"[{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: a, uid: uid-4, controller: true}]}, spec"
	)
	group, config := workers("MachineDeployment/a", "demo", "MachineTemplate"), workers("MachineDeployment/b", "demo", "ConfigTemplate")
	set := strings.Replace(workers("MachineSet/a", "demo", "MachineTemplate"), "MachineSet/a: spec", madeSet, 1)
	emptied := strings.Replace(set, "replicas: 1", "replicas: 0", 1)
	ending := strings.Replace(far[0], "spec:", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [a]}, spec:", 1)
	for _, c := range []struct {
		name                string
		occasion            occasion
		candidates, objects []string
		// want has each candidate's reason, or "delete".
		want string
	}{
		{"nothing names it", unused, []string{template}, nil, "delete"},
		{"its own workers do", unused, []string{template}, []string{group}, "MachineDeployment/a uses it"},
		{"an old set has machines", unused, []string{template}, []string{"MachineDeployment/a", set}, "MachineSet/a uses it"},
		{"it has none", unused, []string{template}, []string{"MachineDeployment/a", emptied}, "delete"},
		{
			"a control plane names it", unused, []string{template},
			[]string{
				"Cluster/demo: spec: {controlPlaneRef: " + ref("Plane", "a") + "}",
				"Plane/a: spec: {a: " + ref("MachineTemplate", "x") + "}",
			},
			"Plane/a uses it",
		},
		{
			"a config reads its derived Secret", unused, []string{template},
			[]string{config, "ConfigTemplate/x: spec: {secretName: x-acme-json}"}, "ConfigTemplate/x uses it",
		},
		{"a namespace", unused, []string{"Namespace/:team"}, nil, "other objects would be deleted with it"},
		{
			"another cluster's label", unused, []string{secret + ": metadata: {labels: {" + contract.ClusterNameLabel + ": b}}"},
			[]string{"Cluster/b"}, "cluster ns/b uses it",
		},

		{"a chain leaves", dropped(), []string{secret, far[2]}, far[:1], "delete; delete"},
		{"a chain is shared", dropped(), []string{secret, far[2]}, far[:2], "cluster far/b uses it; cluster far/b uses it"},
		{
			"what stays keeps what it names", dropped(), []string{secret, "Pod/a: " + protected + ", " + reads}, nil,
			"Pod/a uses it; it has the annotation " + contract.ProtectionAnnotation,
		},
		{"the new manifest names it", dropped("ConfigTemplate/x: " + reads), []string{secret}, nil, "ConfigTemplate/x uses it"},
		{"only the old one does", dropped("ConfigTemplate/x"), []string{secret}, []string{config, "ConfigTemplate/x: " + reads}, "delete"},
		{
			"a hand-made config does",
			dropped(), []string{secret}, []string{config, "ConfigTemplate/x: " + reads}, "ConfigTemplate/x uses it",
		},
		{"a superseded one does", dropped(), []string{secret}, []string{config, "ConfigTemplate/old: " + reads}, "delete"},

		{"its workers end too", withCluster, []string{template}, []string{group}, "delete"},
		{"so does what it owns", withCluster, []string{secret}, []string{config, "ConfigTemplate/x: " + ownedByCluster + reads}, "delete"},
		{"what it does not own", withCluster, []string{secret}, []string{config, "ConfigTemplate/x: " + reads}, "ConfigTemplate/x uses it"},
		{"another cluster lives on", withCluster, []string{far[2]}, far[:2], "cluster far/b uses it"},
		{"another cluster ends", withCluster, []string{secret, far[2]}, []string{ending, far[1]}, "delete after b; delete after b"},
		{"which is no reason at another time", unused, []string{far[2]}, []string{ending, far[1]}, "cluster far/b uses it"},
	} {
		graph, live := graphOf(t, slices.Concat(c.candidates, c.objects), kubetest.NoFault)
		var candidates []*manifest.Object
		for _, object := range parse(t, c.candidates...) {
			candidates = append(candidates, live[object.Key()])
		}
		verdicts, err := graph.Judge(t.Context(), c.occasion(candidates))
		var got []string
		for _, verdict := range verdicts {
			text := cmp.Or(verdict.Reason, "delete")
			for _, other := range verdict.After {
				text += " after " + other.GetName()
			}
			got = append(got, text)
		}
		if err != nil || strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, %v, want %q", c.name, got, err, c.want)
		}
	}
}
