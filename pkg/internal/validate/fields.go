package validate

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// at returns the first of some paths at which the object has a value, or nil. Contracts differ in where a field is.
func (c *check) at(paths ...manifest.Path) manifest.Path {
	index := slices.IndexFunc(paths, func(path manifest.Path) bool { return path.In(c.object.Object) != nil })
	if index < 0 {
		return nil
	}
	return paths[index]
}

// texts returns the strings in the list at a path.
func (c *check) texts(path ...string) (texts []string) {
	items, _ := manifest.Path(path).In(c.object.Object).([]any)
	for _, item := range items {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}

// labels returns the map of strings at a path.
func (c *check) labels(path ...string) map[string]string {
	fields, _ := manifest.Path(path).In(c.object.Object).(map[string]any)
	labels := make(map[string]string, len(fields))
	for key, value := range fields {
		labels[key], _ = value.(string)
	}
	return labels
}

// machineSpec returns where an object has the spec of its machines, or nil if it is no group of workers and no Machine.
func (c *check) machineSpec() manifest.Path {
	switch c.object.GroupKind() {
	case kinds.MachineDeployment, kinds.MachineSet, kinds.MachinePool:
		return manifest.Path{"spec", "template", "spec"}
	case kinds.Machine:
		return manifest.Path{"spec"}
	}
	return nil
}

// controlPlaneMachineRef returns where a control plane names the infrastructure of its machines, or nil.
func (c *check) controlPlaneMachineRef() manifest.Path {
	return c.at(contract.InfrastructurePaths...)
}
