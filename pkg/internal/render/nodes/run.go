package nodes

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// Settings are the settings that lcm itself gives. docs/adapters.md describes them, and those of the features.
type Settings struct {
	Labels     map[string]string `json:"labels,omitempty"`
	Taints     []Taint           `json:"taints,omitempty"`
	Zones      []string          `json:"zones,omitempty"`
	Size       *Size             `json:"size,omitempty"`
	Registries []Registry        `json:"registries,omitempty"`
}

// A Taint has all its fields, since several clouds require even an empty value.
type Taint struct {
	Key    string             `json:"key"`
	Value  string             `json:"value"`
	Effect corev1.TaintEffect `json:"effect"`
}

// A Size is the range of a pool's machines. Unless it is autoscaled, both ends are its replicas.
type Size struct {
	Min        int64 `json:"min"`
	Max        int64 `json:"max"`
	Autoscaled bool  `json:"autoscaled"`
}

// A Registry is one whose container images are at another place.
type Registry struct {
	Registry string `json:"registry"`
	// URL takes the place of https://REGISTRY/v2.
	URL string `json:"url"`
	// Repositories lists those that a copy holds. It is empty for a mirror.
	Repositories []string `json:"repositories"`
}

// JSON returns the settings as adapters get them.
func (s Settings) JSON() json.RawMessage {
	data, _ := json.Marshal(s) // they hold only text and numbers
	return data
}

// A Group is a control plane, or what some workers are made from. Each object may be nil.
type Group struct {
	ControlPlane, Bootstrap *manifest.Object
	// Pool is the infrastructure of a machine pool.
	Pool     *manifest.Object
	Replicas *int64
}

// Objects returns those that are not nil.
func (g Group) Objects() []*manifest.Object {
	return slices.DeleteFunc([]*manifest.Object{g.ControlPlane, g.Bootstrap, g.Pool}, func(o *manifest.Object) bool { return o == nil })
}

// A Run gives settings to objects, which it changes in place.
type Run struct {
	Runner   *ytt.Runner
	Adapters Adapters
	Find     kinds.Finder
}

// An Outcome is what a run has added and said. Its refusals name settings in the place of variables.
type Outcome struct {
	Added []*manifest.Object
	yttplan.Remarks
}

// job is what job.yaml reads.
type job struct {
	Objects  []map[string]any `json:"objects"`
	Settings json.RawMessage  `json:"settings"`
	// Group holds the index of each role's object. It is nil for a whole manifest.
	Group    map[string]int      `json:"group"`
	Replicas *int64              `json:"replicas"`
	Fields   map[string][]string `json:"fields"`
}

// Configure gives settings to all the machines of a manifest.
func (r Run) Configure(ctx context.Context, objects []*manifest.Object, settings json.RawMessage) (Outcome, error) {
	return r.run(ctx, objects, job{Settings: settings})
}

// Offer gives settings to one group.
func (r Run) Offer(ctx context.Context, group Group, settings json.RawMessage) (Outcome, error) {
	objects := group.Objects()
	request := job{Settings: settings, Group: map[string]int{}, Replicas: group.Replicas, Fields: map[string][]string{}}
	roles := map[string]*manifest.Object{"control_plane": group.ControlPlane, "bootstrap": group.Bootstrap, "pool": group.Pool}
	for role, object := range roles {
		if object != nil {
			request.Group[role] = slices.Index(objects, object)
		}
	}
	for _, object := range objects {
		// Only the adapter for any kind goes by a schema, so no other makes a cluster wait for its CRD.
		if r.Adapters[kinds.WithoutTemplate(object.GetKind())] == nil {
			spec, err := r.Find.Field(object.GroupVersionKind(), specPath(object.GetKind()))
			if err != nil {
				return Outcome{}, err
			}
			request.Fields[object.GetKind()] = textFields(spec, "", 2)
		}
	}
	return r.run(ctx, objects, request)
}

func specPath(kind string) manifest.Path {
	if kinds.IsTemplate(kind) {
		return manifest.Path{"spec", "template", "spec"}
	}
	return manifest.Path{"spec"}
}

// textFields returns the paths, down to a depth, of the lists and maps of text below a field.
func textFields(field kinds.Field, prefix string, depth int) []string {
	paths := []string{}
	for _, name := range field.Names() {
		if child := field.Child(name); child.Child("0").Type() == kinds.String {
			paths = append(paths, prefix+name)
		} else if depth > 1 {
			paths = append(paths, textFields(child, prefix+name+".", depth-1)...)
		}
	}
	return paths
}

func (r Run) run(ctx context.Context, objects []*manifest.Object, request job) (Outcome, error) {
	library, err := r.Adapters.Library()
	if err != nil {
		return Outcome{}, err
	}
	for _, object := range objects {
		request.Objects = append(request.Objects, object.Object)
	}
	data, err := json.Marshal(request)
	if err != nil {
		return Outcome{}, err
	}
	given, _ := json.Marshal(map[string]string{"job": string(data)}) // it is text
	template, _ := embedded.ReadFile("job.yaml")
	library.Files = append(library.Files, ytt.File{Name: "job.yaml", Data: template, Mark: ytt.YAMLTemplate})
	output, err := r.Runner.Run(ctx, ytt.Job{Files: library.Files, Values: given, IsBuiltin: library.IsBuiltin})
	if err != nil {
		return Outcome{}, err
	}
	result, remarks, err := yttplan.Decode(output.Documents)
	if err != nil {
		return Outcome{}, err
	}
	for i, object := range objects {
		object.Object = result[i].Object
	}
	for i, warning := range remarks.Warnings {
		_, remarks.Warnings[i], _ = strings.Cut(warning, ": ")
	}
	return Outcome{Added: result[len(objects):], Remarks: remarks}, nil
}
