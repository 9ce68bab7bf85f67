package apply

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// testSchema serves every kind. Lists are atomic, apart from the keyed ones that it names.
const testSchema = `
type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  spec:
    type: object
    x-kubernetes-preserve-unknown-fields: true
    properties:
      args:
        {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, value],
         items: {type: object, properties: {name: {type: string}, value: {type: string}}}}
      topology:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        properties:
          workers:
            type: object
            properties:
              machineDeployments:
                {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
                 items: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {name: {type: string}}}}
`

// testKinds has the kinds of each API version. The provider acme is made up.
var testKinds = map[string][]string{
	"v1":                              {"ConfigMap", "Secret", "Namespace", "Node", "PodTemplate"},
	"cluster.x-k8s.io/v1beta2":        {"Cluster", "ClusterClass", "MachineDeployment", "MachinePool", "Machine"},
	"addons.cluster.x-k8s.io/v1beta2": {"ClusterResourceSet"},
	"acme.example/v1":                 {"Plane", "MachineTemplate", "DataTemplate", "ConfigTemplate", "Pool", "Site", "Identity"},
}

// someone is the user who works by hand.
const someone = "someone"

// A world is a management cluster in memory, on which the real planner, graph and executor run. Its time is a bubble's.
type world struct {
	*kubetest.Server
	t *testing.T
	// keys counts the random values that the webhook has given out.
	keys int
}

func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var served []schema.GroupVersionKind
		for _, version := range slices.Sorted(maps.Keys(testKinds)) {
			for _, kind := range testKinds[version] {
				served = append(served, schema.FromAPIVersionAndKind(version, kind))
			}
		}
		server, err := kubetest.New(testSchema, served...)
		w := &world{Server: server, t: t}
		w.check(err)
		server.Admit = w.admit
		test(w)
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// admit plays a provider's webhooks, which default a template, fill an empty key at random and let neither change, and the
// controllers, which have every machine ready at once.
func (w *world) admit(old, object *manifest.Object) error {
	if object.GetKind() == "MachineTemplate" && object.Text("spec", "disk") == "" {
		object.Put("default", "spec", "disk")
	}
	if key := at(object, "spec.key"); key == "" || key == "random" {
		w.keys++
		object.Put(fmt.Sprint("key-", w.keys), "spec", "key")
	}
	isTemplate := strings.HasSuffix(object.GetKind(), "Template") && object.GetKind() != "PodTemplate"
	differs := func(path string) bool { return !reflect.DeepEqual(at(old, path), at(object, path)) }
	if old != nil && (isTemplate && differs("spec") || differs("spec.key")) {
		return errors.New("it is immutable")
	}
	if count, hasCount := object.Number("spec.replicas"); hasCount {
		object.Object["status"] = map[string]any{"replicas": count, "readyReplicas": count, "version": object.Text("spec", "version")}
	} else if object.GroupKind() == kinds.MachineDeployment {
		object.Put(cmp.Or(at(old, "spec.replicas"), any(int64(1))), "spec", "replicas")
	}
	if object.GroupKind() == kinds.Cluster {
		object.Put([]any{map[string]any{"type": "TopologyReconciled", "status": "True"}}, "status", "conditions")
	}
	return nil
}

// at returns a field of an object, which may be nil.
func at(object *manifest.Object, path string) any {
	if object == nil {
		return nil
	}
	return manifest.Path(strings.Split(path, ".")).In(object.Object)
}

// parse reads documents such as "ConfigMap/note: data: {a: b}". The namespace is ns, unless the name is NAMESPACE:NAME.
func parse(documents ...string) (objects []*manifest.Object) {
	for _, document := range documents {
		head, content, _ := strings.Cut(document, ": ")
		kind, name, _ := strings.Cut(head, "/")
		parsed, err := manifest.Parse(head, []byte("{apiVersion: v1, kind: "+kind+", "+content+"}"), nil)
		if err != nil {
			panic(err)
		}
		for version, names := range testKinds {
			if slices.Contains(names, kind) {
				parsed[0].SetAPIVersion(version)
			}
		}
		namespace, name, hasNamespace := strings.Cut(name, ":")
		if !hasNamespace {
			namespace, name = "ns", namespace
		}
		parsed[0].SetNamespace(namespace)
		parsed[0].SetName(name)
		objects = append(objects, parsed[0])
	}
	return objects
}

// find returns the object that has a name, as parse takes it, or nil.
func (w *world) find(name string) *manifest.Object {
	return manifest.NewIndex(w.All())[parse(name + ": ")[0].Key()]
}

// names lists the objects of the namespace ns.
func (w *world) names() string {
	var names []string
	for _, object := range w.All() {
		if object.GetNamespace() == "ns" {
			names = append(names, object.String())
		}
	}
	return withoutHashes(strings.Join(names, " "))
}

// make creates objects as `kubectl create` does.
func (w *world) make(documents ...string) {
	w.t.Helper()
	for _, object := range parse(documents...) {
		_, err := w.Store(kubetest.Write{User: someone, Manager: "kubectl-create", Verb: kubetest.Create}, object)
		w.check(err)
	}
}

// edit sets a field to some YAML, or for "" removes it, as `kubectl edit` does.
func (w *world) edit(name, path, content string) {
	w.t.Helper()
	object, steps := w.find(name), manifest.Path(strings.Split(path, "."))
	value := parse("Site/x: value: [" + content + "]")[0].Object["value"].([]any)
	switch {
	case len(value) == 0:
		steps.Delete(object.Object)
	case steps.In(object.Object) != nil:
		steps.Set(object.Object, value[0])
	default:
		object.Put(value[0], steps...)
	}
	_, err := w.Store(kubetest.Write{User: someone, Manager: "kubectl-edit", Verb: kubetest.Update}, object)
	w.check(err)
}

func (w *world) remove(name string) {
	w.t.Helper()
	w.check(w.Remove(someone, w.find(name).Key(), metav1.DeleteOptions{}))
}

func (w *world) client(user string) *kube.Client {
	w.t.Helper()
	client, err := kube.New(w.t.Context(), w.Config(user), "default", new(message.Notifier))
	w.check(err)
	return client
}

func (w *world) record() *state.Cluster {
	w.t.Helper()
	record, err := (&state.Store{Client: w.client("test"), Namespace: "ns", Cluster: "demo"}).Load(w.t.Context())
	w.check(err)
	return record
}

// inputs are values of the test's plan.
type inputs map[string]string

// A call is what a user gives. file holds values from a file, and set those from the command line.
type call struct {
	user      string
	file, set inputs
	unset     []string
	allow     Allow
	bom       bom
}

func (c call) options() Options {
	o := Options{Renderer: c.bom.renderer(), Allow: c.allow, Unset: c.unset}
	name := cmp.Or(c.file[values.ClusterName], "demo")
	o.Values = values.Sources{Flags: values.One(values.ClusterName, name, values.Argument), Files: values.Layer{}}
	for key, text := range c.file {
		o.Values.Files.Put(key, text, values.Place("values.yaml"))
	}
	for key, text := range c.set {
		o.Values.Flags.Put(key, text, values.SetFlag)
	}
	if o.Values.Files[values.Namespace] == nil && c.file != nil {
		o.Values.Files.Put(values.Namespace, "ns", values.Place("values.yaml"))
	}
	return o
}

func (w *world) planApply(c call) (*Change, error) {
	if c.file == nil {
		c.file = inputs{}
	}
	return Apply(w.t.Context(), w.client(cmp.Or(c.user, "lcm")), c.options())
}

func (w *world) open(user string) (*workload.Cluster, error) {
	return workload.Open(w.t.Context(), w.client(cmp.Or(user, "lcm")), "ns", "demo")
}

func (w *world) planUpgrade(c call) (*Change, error) {
	cluster, err := w.open(c.user)
	if err != nil {
		return nil, err
	}
	return Upgrade(w.t.Context(), cluster, c.options())
}

func (w *world) planScale(user string, size Size) (*Change, error) {
	cluster, err := w.open(user)
	if err != nil {
		return nil, err
	}
	return Scale(w.t.Context(), cluster, size, nil)
}

func yes(string) bool { return true }

// carryOut makes a change whose planning has returned err.
func (w *world) carryOut(change *Change, err error, confirm func(string) bool) error {
	if err == nil {
		err = change.Blocked()
	}
	if err == nil {
		err = change.Consent(w.t.Context(), confirm)
	}
	if err != nil {
		return err
	}
	return change.Run(w.t.Context(), "", time.Now().Add(time.Minute))
}

// apply makes the cluster what some values give.
func (w *world) apply(file inputs) {
	w.t.Helper()
	change, err := w.planApply(call{file: file})
	w.check(w.carryOut(change, err, yes))
}

var hashes = regexp.MustCompile(`-[0-9a-f]{8}\b`)

func withoutHashes(text string) string { return hashes.ReplaceAllString(text, "-HASH") }

// outline returns a plan's steps and machines, or the kind of its refusal.
func outline(change *Change) string {
	switch {
	case len(change.Refusals) > 0:
		return "refused"
	case len(change.Conflicts) > 0:
		return "conflict"
	}
	var parts []string
	for _, step := range change.Steps {
		parts = append(parts, fmt.Sprint(step.Action, " ", step.Object.GetName()))
	}
	for _, machines := range change.Impact.Machines {
		parts = append(parts, fmt.Sprintf("(%s %d %s)", machines.Effect, machines.Count, machines.Group.Name))
	}
	if slices.ContainsFunc(change.Warnings, func(warning string) bool { return !strings.Contains(warning, "leave out the stored") }) {
		parts = append(parts, "warning")
	}
	return withoutHashes(strings.Join(parts, ", "))
}
