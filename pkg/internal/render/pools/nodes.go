package pools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// TaintGate is the variable of core's components that lets a machine have taints.
const TaintGate = "EXP_MACHINE_TAINT_PROPAGATION"

// isCopiedToNodes reports whether Cluster API copies a label from a Machine to its node. A kubelet may not set most of these.
func isCopiedToNodes(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	isUnder := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
	return domain == clusterv1.NodeRoleLabelPrefix ||
		isUnder(clusterv1.NodeRestrictionLabelDomain) || isUnder(clusterv1.ManagedNodeLabelDomain)
}

func (w workers) isMachinePool() bool {
	return w.list == "machinePools" || w.list == "" && w.group.GroupKind() == kinds.MachinePool
}

// machinePaths returns where the group has its machines' labels, and the other fields of its machines.
func (w workers) machinePaths() (labels, fields manifest.Path) {
	if w.list != "" {
		return manifest.Path{"metadata", "labels"}, nil
	}
	return manifest.Path{"spec", "template", "metadata", "labels"}, manifest.Path{"spec", "template", "spec"}
}

// setNodes gives the workers what the contract has no field for, through the adapters of their templates. replicas is that of
// the group. It returns any objects that the adapters add.
func (p Pool) setNodes(w workers, replicas int64, plan Plan) ([]*manifest.Object, error) {
	labelsAt, fieldsAt := w.machinePaths()
	settings, group := nodes.Settings{Labels: map[string]string{}}, nodes.Group{Bootstrap: w.bootstrap}
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		switch value := p.Labels[key]; {
		case isCopiedToNodes(key):
			w.group.Put(value, labelsAt.With(key)...)
		case boot.IsReservedLabel(key):
			return nil, fmt.Errorf("a kubelet may not set the label %q; choose a key outside kubernetes.io and k8s.io", key)
		default:
			settings.Labels[key] = value
		}
	}
	for _, text := range p.Taints {
		settings.Taints = append(settings.Taints, parseTaint(text))
	}
	if w.isMachinePool() && w.infrastructure != nil {
		settings.Size = &nodes.Size{Min: replicas, Max: replicas}
		if p.Min != nil {
			settings.Size = &nodes.Size{Min: int64(*p.Min), Max: int64(*p.Max), Autoscaled: true}
		}
		if p.Zone != "" {
			settings.Zones = []string{p.Zone}
		}
		group.Pool, group.Replicas = w.infrastructure, &settings.Size.Min
	}
	switch {
	case len(settings.Labels)+len(settings.Taints) == 0 && settings.Size == nil:
		return nil, nil
	case len(group.Objects()) == 0:
		return nil, fmt.Errorf("its labels and taints cannot be set, since the manifest lacks the config of the workers %s", w.name)
	}
	outcome, err := plan.Offer(group, settings)
	for _, refusal := range outcome.Refusals {
		refused := refusal.Variables
		if slices.Contains(refused, "taints") && !w.isMachinePool() && plan.HasMachineTaints() {
			addMachineTaints(w.group, fieldsAt.With("taints"), settings.Taints)
			refused = slices.DeleteFunc(refused, func(name string) bool { return name == "taints" })
		}
		if len(refused) > 0 {
			err = errors.Join(err, fmt.Errorf("its %s cannot be set: %s", message.List(refused), refusal.Reason))
		}
	}
	return outcome.Added, err
}

// addMachineTaints sets the field from which core taints a machine's node, with any bootstrap provider.
func addMachineTaints(group *manifest.Object, at manifest.Path, taints []nodes.Taint) {
	items, _ := at.In(group.Object).([]any)
	for _, taint := range taints {
		item := map[string]any{"key": taint.Key, "effect": string(taint.Effect), "propagation": "Always"}
		if taint.Value != "" {
			item["value"] = taint.Value
		}
		items = append(items, item)
	}
	group.Put(items, at...)
}
