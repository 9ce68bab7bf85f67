package plan

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// followAddons lists the objects of the add-ons, and decides on each that no set of the manifest applies any more:
//
//	the object                                       Apply and Rollback          Upgrade
//	is of an add-on whose set has to stay            stays                       stays
//	holds data, as a CRD, a Namespace or a claim     stays, and is forgotten     the same
//	is anything else                                 is deleted from the cluster stays until an Apply
func (p *planner) followAddons() {
	p.noteReinstalls()
	sets, applied := addon.In(p.Desired), map[manifest.Key]bool{}
	for _, set := range sets {
		// Another set may have taken over an object, which only matters if one has left.
		if set.Name == "" && len(p.Delivered) == 0 {
			continue
		}
		for _, object := range set.Objects() {
			if set.Name != "" && !applied[object.Key()] {
				p.plan.Delivered = append(p.plan.Delivered, state.Delivered{Addon: set.Name, Entry: state.EntryOf(object)})
			}
			applied[object.Key()] = true
		}
	}
	var forgotten, staying []string
	for _, left := range p.Delivered {
		isSetKept := slices.ContainsFunc(p.plan.Kept, func(kept usage.Verdict) bool {
			return kept.Object.GroupKind() == kinds.ClusterResourceSet && addon.NameOf(kept.Object) == left.Addon
		})
		switch key := left.Key(); {
		case applied[key] || p.creates():
		case isSetKept, !p.isExact && !slices.ContainsFunc(sets, func(set addon.Packed) bool { return set.Name == left.Addon }):
			p.plan.Delivered = append(p.plan.Delivered, left)
		case addon.HoldsData(key):
			forgotten = append(forgotten, key.String())
		case !p.isExact:
			p.plan.Delivered, staying = append(p.plan.Delivered, left), append(staying, key.String())
		default:
			p.plan.Delivered, p.plan.Leaving = append(p.plan.Delivered, left), append(p.plan.Leaving, left)
			p.plan.Impact.Removed = append(p.plan.Impact.Removed, key)
		}
	}
	if len(forgotten) > 0 {
		p.warnf("%sno add-on has %s any more; that stays in the cluster, since it may hold data", message.NotePrefix,
			message.List(forgotten))
	}
	if len(staying) > 0 {
		p.warnf("no add-on has %s any more, which stays in the cluster; `lcm cluster apply --reuse-values` deletes it",
			message.List(staying))
	}
}

// noteReinstalls adds to the impact each Helm release that its provider would uninstall in order to follow a change.
func (p *planner) noteReinstalls() {
	for _, step := range p.plan.Steps {
		key := step.Object.Key()
		if key.GroupKind == addon.ChartProxy && step.Action == diff.Update && step.Touches(addon.ReinstallPaths...) {
			key.GroupKind = addon.ReleaseProxy
			p.plan.Impact.Removed = append(p.plan.Impact.Removed, key)
			p.warnf("the Helm provider uninstalls the release of %s, and then installs it again", step.Object)
		}
	}
}
