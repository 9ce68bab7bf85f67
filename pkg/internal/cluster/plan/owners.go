package plan

import (
	"bytes"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// owners says who set the fields of a live object, by its managed fields.
type owners struct {
	// applied holds what lcm applied, edited what it wrote by other means, and ours both with the installer's.
	applied, edited, ours *fieldpath.Set
	// others holds the fields of each manager but lcm.
	others map[string]*fieldpath.Set
	// converted says that a manager wrote in another API version, whose paths may differ.
	converted bool
}

func ownersOf(live *manifest.Object, installer string) owners {
	o := owners{applied: fieldpath.NewSet(), edited: fieldpath.NewSet(), others: map[string]*fieldpath.Set{}}
	for _, entry := range live.GetManagedFields() {
		set := fieldpath.NewSet()
		if entry.Subresource == "status" || entry.FieldsV1 == nil || set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		o.converted = o.converted || entry.APIVersion != live.GetAPIVersion()
		switch {
		case entry.Manager == kube.Manager && entry.Operation == metav1.ManagedFieldsOperationApply:
			o.applied = o.applied.Union(set)
		case entry.Manager == kube.Manager:
			o.edited = o.edited.Union(set)
		case o.others[entry.Manager] == nil:
			o.others[entry.Manager] = set
		default:
			o.others[entry.Manager] = o.others[entry.Manager].Union(set)
		}
	}
	o.ours = o.applied.Union(o.edited)
	if set := o.others[installer]; set != nil {
		o.ours = o.ours.Union(set)
	}
	return o
}

// editor returns a manager that owns a field, or something in it, without lcm. It is "" if there is none.
func (o owners) editor(path fieldpath.Path) string {
	for _, manager := range slices.Sorted(maps.Keys(o.others)) {
		set := o.others[manager]
		if set.Has(path) && !o.ours.Has(path) || !below(set, path).Difference(below(o.ours, path)).Empty() {
			return manager
		}
	}
	return ""
}

// foreign returns the fields that others own without lcm.
func (o owners) foreign() *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, set := range o.others {
		all = all.Union(set)
	}
	return all.Difference(o.ours)
}

// byOthers reports whether a manager other than lcm owns a field.
func (o owners) byOthers(path fieldpath.Path) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.others)), func(set *fieldpath.Set) bool { return set.Has(path) })
}

// appliedAlone reports whether a field goes when lcm applies the object without it.
func (o owners) appliedAlone(path fieldpath.Path) bool {
	holds := func(set *fieldpath.Set) bool { return set.Has(path) || !below(set, path).Empty() }
	return !o.converted && holds(o.applied) && !holds(o.edited) && !slices.ContainsFunc(slices.Collect(maps.Values(o.others)), holds)
}

func below(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// findInstaller returns the manager that owns most of the desired fields, which is the tool that made the cluster.
func (p *planner) findInstaller() (installer string) {
	owned := map[string]int{}
	for _, desired := range p.Desired {
		live := p.get(desired, desired.GetName())
		if live == nil {
			continue
		}
		fields, o := p.fields(desired), ownersOf(live, "")
		o.others[kube.Manager] = o.ours
		for manager, set := range o.others {
			owned[manager] += set.Intersection(fields).Size()
		}
	}
	for _, manager := range slices.Sorted(maps.Keys(owned)) {
		if owned[manager] > owned[installer] {
			installer = manager
		}
	}
	return installer
}
