package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// testSchema serves every kind. Lists are atomic, apart from the keyed ones that it names.
const testSchema = `
type: object
x-kubernetes-preserve-unknown-fields: true
x-kubernetes-group-version-kind:
- {group: cluster.x-k8s.io, version: v1beta2, kind: Cluster}
- {group: cluster.x-k8s.io, version: v1beta2, kind: ClusterClass}
- {group: cluster.x-k8s.io, version: v1beta2, kind: MachineDeployment}
- {group: cluster.x-k8s.io, version: v1beta2, kind: MachinePool}
- {group: acme.example, version: v1, kind: Plane}
- {group: acme.example, version: v1, kind: MachineTemplate}
- {group: acme.example, version: v1, kind: Pool}
- {group: "", version: v1, kind: ConfigMap}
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

// A server keeps objects with the API server's own field manager. It gives a template a default, and never lets its spec change.
type server struct {
	t         *testing.T
	converter managedfields.TypeConverter
	objects   map[manifest.Key]*manifest.Object
	// shared names the objects that another cluster uses.
	shared map[string]bool
	// stored, attempted and inventory are the cluster's record.
	stored, attempted []*manifest.Object
	inventory         []Entry
}

func newServer(t *testing.T) *server {
	var model spec.Schema
	data, err := yaml.YAMLToJSON([]byte(testSchema))
	if err == nil {
		err = json.Unmarshal(data, &model)
	}
	if err != nil {
		t.Fatal(err)
	}
	converter, err := managedfields.NewTypeConverter(map[string]*spec.Schema{"object": &model}, true)
	if err != nil {
		t.Fatal(err)
	}
	return &server{t: t, converter: converter, objects: map[manifest.Key]*manifest.Object{}, shared: map[string]bool{}}
}

// try returns the result of applying an object, or of updating to it.
func (s *server) try(object *manifest.Object, manager string, apply bool) (*manifest.Object, error) {
	fields := managedfieldstest.NewFakeFieldManager(s.converter, object.GroupVersionKind())
	old, live := s.objects[object.Key()], &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	if old != nil {
		live = old.DeepCopy()
	}
	written, err := fields.Update(live.DeepCopy(), object.DeepCopy(), manager)
	if apply {
		written, err = fields.Apply(live, object.DeepCopy(), manager, true)
	}
	if err != nil {
		return nil, err
	}
	result := manifest.New(written.(*unstructured.Unstructured).Object)
	if result.GetKind() == "MachineTemplate" {
		if result.Text("spec", "disk") == "" {
			result.Put("default", "spec", "disk")
		}
		if old != nil && !same(old.Object["spec"], result.Object["spec"]) {
			return nil, errors.New("a template is immutable")
		}
	}
	return result, nil
}

func (s *server) write(object *manifest.Object, manager string, apply bool) {
	s.t.Helper()
	result, err := s.try(object, manager, apply)
	if err != nil {
		s.t.Fatalf("%s: %v", object, err)
	}
	s.objects[object.Key()] = result
}

// find returns the object that has a name, as KIND/NAME, or nil.
func (s *server) find(name string) *manifest.Object {
	for _, object := range s.objects {
		if object.String() == name {
			return object
		}
	}
	return nil
}

// edit sets a field, or for nil removes it, as `kubectl edit` does.
func (s *server) edit(name, path string, content any) {
	s.t.Helper()
	object := s.find(name).Copy()
	put(object.Object, pathOf(path), content, nil)
	s.write(object, "kubectl-edit", false)
}

func pathOf(dotted string) (path fieldpath.Path) {
	for step := range strings.SplitSeq(dotted, ".") {
		element := fieldpath.PathElement{FieldName: &step}
		if name, isEntry := strings.CutPrefix(step, "="); isEntry {
			element = fieldpath.PathElement{Key: fieldpath.KeyByFields("name", name)}
		}
		path = append(path, element)
	}
	return path
}

func (s *server) plan(request Request) *Plan {
	s.t.Helper()
	if request.Stored == nil {
		request.Stored = s.stored
	}
	request.Attempted, request.Inventory = s.attempted, s.inventory
	live := Live{
		ControlPlane: s.find("Plane/plane"),
		Get: func(gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
			return s.objects[manifest.Key{GroupKind: gvk.GroupKind(), Namespace: namespace, Name: name}], nil
		},
		Fields: func(object *manifest.Object) (*fieldpath.Set, error) { return kube.FieldsOf(s.converter, object) },
		Preview: func(object *manifest.Object) *manifest.Object {
			result, _ := s.try(object, kube.Manager, true)
			return result
		},
		Users: func(key manifest.Key) ([]string, error) {
			if s.shared[key.Kind+"/"+key.Name] {
				return []string{"cluster other"}, nil
			}
			return nil, nil
		},
	}
	for _, name := range []string{"MachineDeployment/a", "MachineDeployment/b", "MachinePool/pool"} {
		if workers := s.find(name); workers != nil {
			live.Workers = append(live.Workers, workers)
		}
	}
	plan, err := Make(request, live)
	if err != nil {
		s.t.Fatal(err)
	}
	return plan
}

// run takes a plan's first steps, and stores the manifest as applied if those are all.
func (s *server) run(plan *Plan, desired []*manifest.Object, steps int) {
	s.t.Helper()
	if s.attempted == nil {
		s.attempted = desired
	}
	s.attempted, s.inventory = Common(s.attempted, desired), plan.Inventory
	for _, step := range plan.Steps[:steps] {
		if step.Inherited != nil {
			s.write(step.Inherited, "lcm-inherited", true)
		}
		if step.Edit {
			edited := s.objects[step.Object.Key()].Copy()
			step.Write(edited)
			s.write(edited, kube.Manager, false)
		}
		if step.Body != nil {
			s.write(step.Body, kube.Manager, true)
		}
		if step.Action == Delete {
			delete(s.objects, step.Object.Key())
		}
	}
	if steps == len(plan.Steps) {
		s.stored, s.attempted = desired, nil
	}
}

func (s *server) apply(desired []*manifest.Object) {
	s.t.Helper()
	plan := s.plan(Request{Desired: desired, Exact: true})
	s.run(plan, desired, len(plan.Steps))
}

// inputs give a small cluster. An empty field has its default.
type inputs struct {
	pods, plane, image, note string
	replicas                 int
	// workers names the MachineDeployments, with a letter each.
	workers string
	// class, if not empty, is more of a ClusterClass's spec, and makes the cluster a topology.
	class, className, entry string
	pool                    bool
}

func (in inputs) render(t *testing.T) []*manifest.Object {
	const core, acme = "cluster.x-k8s.io/v1beta2", "acme.example/v1"
	var text strings.Builder
	add := func(apiVersion, kind, name, format string, args ...any) {
		fmt.Fprintf(&text, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns}, %s}\n",
			apiVersion, kind, name, fmt.Sprintf(format, args...))
	}
	const ref = "{apiGroup: acme.example, kind: MachineTemplate, name: machines}"
	add(acme, "MachineTemplate", "machines", "spec: {image: %s}", cmp.Or(in.image, "one"))
	if in.note != "" {
		add("v1", "ConfigMap", "note", "data: {text: %s}", in.note)
	}
	if in.class != "" {
		name := cmp.Or(in.className, "class")
		add(core, "ClusterClass", name, "spec: {controlPlane: {machineInfrastructure: {templateRef: %s}}, %s}", ref, in.class)
		add(core, "Cluster", "demo", "spec: {topology: {classRef: {name: %s}, workers: {machineDeployments: [%s]}}}",
			name, cmp.Or(in.entry, "{name: a, replicas: 1}"))
	} else {
		add(core, "Cluster", "demo",
			"spec: {clusterNetwork: {pods: %s}, controlPlaneRef: {apiGroup: acme.example, kind: Plane, name: plane}}",
			cmp.Or(in.pods, "small"))
		add(acme, "Plane", "plane", "spec: {replicas: 1, machineTemplate: {spec: {infrastructureRef: %s}}, %s}",
			ref, cmp.Or(in.plane, "ntp: one"))
		for _, name := range cmp.Or(in.workers, "a") {
			add(core, "MachineDeployment", string(name), "spec: {replicas: %d, template: {spec: {infrastructureRef: %s}}}",
				max(in.replicas, 1), ref)
		}
	}
	if in.pool {
		add(acme, "Pool", "pool", "spec: {image: %s}", cmp.Or(in.image, "one"))
		add(core, "MachinePool", "pool",
			"spec: {replicas: 1, template: {spec: {infrastructureRef: {apiGroup: acme.example, kind: Pool, name: pool}}}}")
	}
	objects, err := manifest.Parse("inputs", []byte(text.String()), nil)
	if err != nil {
		t.Fatal(err)
	}
	return Normalize(objects)
}
