package contract

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// UpToDateMachines returns the machines of a group that are made from its present spec, whether or not they have booted.
func (c *Cluster) UpToDateMachines(group *manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(c.MachinesOf(group), func(machine *manifest.Object) bool { return !c.isNew(machine, group) })
}
