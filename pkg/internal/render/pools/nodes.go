package pools

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A settings is the spec of a bootstrap config, or of a managed pool, with its schema.
type settings struct {
	*manifest.Object
	schema kinds.Field
}

func settingsOf(object *manifest.Object, find kinds.Finder) (settings, error) {
	path := manifest.Path{"spec"}
	if strings.HasSuffix(object.GetKind(), clusterv1.TemplateSuffix) {
		path = manifest.Path{"spec", "template", "spec"}
	}
	spec, isMap := path.In(object.Object).(map[string]any)
	if !isMap {
		spec = map[string]any{}
		object.Put(spec, path...)
	}
	if strings.HasPrefix(object.GetKind(), "KubeadmConfig") {
		return settings{Object: manifest.New(spec)}, nil
	}
	schema, err := find.Field(object.GroupVersionKind(), path)
	return settings{Object: manifest.New(spec), schema: schema}, err
}

// hasTexts reports whether a field is a list or a map of text.
func (s settings) hasTexts(path ...string) bool {
	return s.schema.At(path).Child("0").Type() == kinds.String
}

func (s settings) appendTo(items []any, path ...string) {
	if old, _ := manifest.Path(path).In(s.Object.Object).([]any); len(items) > 0 {
		s.Put(append(old, items...), path...)
	}
}

func (s settings) joinTo(items []string, path ...string) {
	if len(items) > 0 {
		s.Put(strings.TrimPrefix(s.Text(path...)+","+strings.Join(items, ","), ","), path...)
	}
}

// isCopiedToNodes reports whether Cluster API copies a label from a Machine to its node. A kubelet may not set most of these.
func isCopiedToNodes(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	isUnder := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
	return domain == clusterv1.NodeRoleLabelPrefix ||
		isUnder(clusterv1.NodeRestrictionLabelDomain) || isUnder(clusterv1.ManagedNodeLabelDomain)
}

// setNodes gives the nodes the pool's labels and taints. The contract has no fields for those, so it looks for the usual ones.
func (p Pool) setNodes(w workers, machineLabels manifest.Path, find kinds.Finder) error {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		if isCopiedToNodes(key) {
			w.group.Put(p.Labels[key], machineLabels.With(key)...)
		} else {
			labels = append(labels, key+"="+p.Labels[key])
		}
	}
	if len(labels)+len(p.Taints) == 0 {
		return nil
	}
	holder := w.bootstrap
	if holder == nil {
		holder = w.infrastructure
	}
	if holder == nil {
		return fmt.Errorf("its labels and taints cannot be set, since the manifest lacks the templates of the workers %s", w.name)
	}
	s, err := settingsOf(holder, find)
	if err != nil {
		return err
	}
	mapOfLabels := slices.IndexFunc(managedLabels, func(name string) bool { return s.hasTexts(name) })
	switch {
	case strings.HasPrefix(holder.GetKind(), "KubeadmConfig"):
		s.setKubeadm(labels, p.Taints, holder.GroupVersionKind().Version == clusterv1.GroupVersion.Version)
	case s.hasTexts("agentConfig", "nodeLabels") && s.hasTexts("agentConfig", "nodeTaints"):
		s.appendTo(asItems(labels), "agentConfig", "nodeLabels")
		s.appendTo(asItems(p.Taints), "agentConfig", "nodeTaints")
	case s.hasTexts("kubeletExtraArgs"):
		s.joinTo(labels, "kubeletExtraArgs", "node-labels")
		s.joinTo(p.Taints, "kubeletExtraArgs", "register-with-taints")
	case w.bootstrap == nil && len(p.Taints) == 0 && mapOfLabels >= 0:
		for _, label := range labels {
			key, value, _ := strings.Cut(label, "=")
			s.Put(value, managedLabels[mapOfLabels], key)
		}
	default:
		what := "labels"
		if len(p.Taints) > 0 {
			what = "taints"
		}
		return fmt.Errorf("lcm knows no fields of %s for %s; leave them out, and set them with an overlay", holder.GetKind(), what)
	}
	return nil
}

// managedLabels names the fields in which pools without a bootstrap config keep their nodes' labels.
var managedLabels = []string{"nodeLabels", "kubernetesLabels", "labels"}

func (s settings) setKubeadm(labels, taints []string, argsAreList bool) {
	registration := manifest.Path{"joinConfiguration", "nodeRegistration"}
	for _, text := range taints {
		taint := parseTaint(text)
		item := map[string]any{"key": taint.Key, "effect": string(taint.Effect)}
		if taint.Value != "" {
			item["value"] = taint.Value
		}
		s.appendTo([]any{item}, registration.With("taints")...)
	}
	args := registration.With("kubeletExtraArgs")
	if !argsAreList {
		s.joinTo(labels, args.With("node-labels")...)
		return
	}
	for _, arg := range s.Maps(args...) {
		if arg["name"] == "node-labels" {
			settings{Object: manifest.New(arg)}.joinTo(labels, "value")
			return
		}
	}
	if len(labels) > 0 {
		s.appendTo([]any{map[string]any{"name": "node-labels", "value": strings.Join(labels, ",")}}, args...)
	}
}

func asItems(texts []string) (items []any) {
	for _, text := range texts {
		items = append(items, text)
	}
	return items
}
