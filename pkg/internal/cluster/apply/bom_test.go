package apply

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// A bom renders a small cluster of the provider acme, without ytt.
type bom struct {
	// defaults rank below the user's values.
	defaults inputs
	// version is the provider's, and overlay that of a second bundle, if the BOM has it.
	version, overlay string
}

func (b bom) renderer() Renderer {
	return Renderer{
		Generate: b.render, Replay: b.render,
		FullVersion: func(version string, _ *manifest.Object) (string, error) { return version, nil },
		VersionOf:   func(name string) string { return map[string]string{"overlay-site": b.overlay}[name] },
		Overlay: func(objects []*manifest.Object, _ *values.Set, _ []*yttplan.Overlay) ([]*manifest.Object, error) {
			return objects, nil
		},
	}
}

func (b bom) render(in Inputs) (Rendered, error) {
	set := in.Values.Set(new(message.Notifier))
	get := func(name, fallback string) string {
		value, isSet := set.Lookup(name)
		if !isSet {
			return cmp.Or(b.defaults[name], fallback)
		}
		return value.Text
	}
	namespace := get(values.Namespace, "")
	revision := &state.Revision{
		Values: map[string]state.Value{}, Bundles: []state.Bundle{{Name: "infrastructure-acme", Version: cmp.Or(b.version, "v1.0.0")}},
	}
	if b.overlay != "" {
		revision.Bundles = append(revision.Bundles, state.Bundle{Name: "overlay-site", Version: b.overlay})
	}
	for _, object := range state.Normalize(parse(documents(get)...)) {
		if object.GetNamespace() == "ns" {
			object.SetNamespace(namespace)
		}
		revision.Manifest = append(revision.Manifest, object.Object)
	}
	for name, value := range set.Used() {
		revision.Values[name] = state.Value{Text: value.Text}
	}
	return Rendered{Revision: revision, Set: set}, nil
}

// documents is the plan. Most values are a piece of YAML, and MORE holds whole documents, with a semicolon between them.
func documents(get func(name, fallback string) string) (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	name := get(values.ClusterName, "")
	// The objects of a second cluster need names of their own.
	prefix := strings.TrimPrefix(name+"-", "demo-")
	ref := fmt.Sprintf("{apiGroup: acme.example, kind: MachineTemplate, name: %smachines}", prefix)
	version := get(values.KubernetesVersion, "v1.33.1") + get("SUFFIX", "")
	add("MachineTemplate/%smachines: spec: {image: %s, %s}", prefix, get("IMAGE", "one"), get("TEMPLATE", ""))
	if note := get("NOTE", ""); note != "" {
		add("ConfigMap/note: data: {text: %s}", note)
	}
	for document := range strings.SplitSeq(get("MORE", ""), "; ") {
		if document != "" {
			add("%s", document)
		}
	}
	if class := get("CLASS", ""); class != "" {
		className := get("CLASS_NAME", "class")
		add("ClusterClass/%s: spec: {controlPlane: {machineInfrastructure: {templateRef: %s}}, %s}", className, ref, class)
		add("Cluster/%s: spec: {topology: {classRef: {name: %s}, controlPlane: {replicas: 1}, workers: {machineDeployments: [%s]}}}",
			name, className, get("ENTRY", "{name: a, replicas: 1}"))
		return all
	}
	add("Cluster/%s: %s spec: {clusterNetwork: {pods: %s}, controlPlaneRef: {apiGroup: acme.example, kind: Plane, name: %splane}}",
		name, get("METADATA", ""), get("PODS", "small"), prefix)
	add("Plane/%splane: spec: {replicas: %s, version: %q, machineTemplate: {spec: {infrastructureRef: %s}}, %s}",
		prefix, get(values.ControlPlaneCount, "1"), get("OWN_VERSION", version), ref, get("PLANE", "ntp: one"))
	size := "spec: {replicas: " + get(values.WorkerCount, "1") + ", "
	if least, most, isAutoscaled := strings.Cut(get("AUTOSCALER", ""), "-"); isAutoscaled {
		size = fmt.Sprintf("metadata: {annotations: {%smin-size: %q, %[1]smax-size: %[3]q}}, spec: {",
			contract.AutoscalerPrefix, least, most)
	}
	for _, letter := range get("WORKERS", "a") {
		add("MachineDeployment/%s%c: %s clusterName: %s, %s template: {spec: {version: %s, infrastructureRef: %s, %s}}}",
			prefix, letter, size, name, get("STRATEGY", ""), version, ref, get("BOOTSTRAP", ""))
	}
	if get("POOL", "") != "" {
		add("Pool/pool: spec: {image: %s}", get("IMAGE", "one"))
		add("MachinePool/pool: spec: {clusterName: %s, replicas: 1, "+
			"template: {spec: {infrastructureRef: {apiGroup: acme.example, kind: Pool, name: pool}}}}", name)
	}
	return all
}
