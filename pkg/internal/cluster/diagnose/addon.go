package diagnose

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func isAddon(object *manifest.Object) bool {
	return object.GroupKind().Group == kinds.AddonsGroup && object.GroupKind() != bindingKind
}

// judgeAddons judges the add-ons of a cluster whose API server answers. An add-on's own conditions are of all the clusters
// that it selects, so what its controller has made for this cluster counts first.
func (j *judge) judgeAddons() {
	initialized, probe := conditionOf(j.cluster(), "ControlPlaneInitialized"), conditionOf(j.cluster(), "RemoteConnectionProbe")
	if initialized.Status != "True" || probe.Status == "False" {
		return
	}
	for _, addon := range j.objects {
		if !isAddon(addon) || addon.IsDeleting() || contract.IsPaused(addon) {
			continue
		}
		finding := Finding{
			Cause: AddonFailed, Object: addon, Next: j.correctStep("the add-on"),
			Since: latest(writtenAt(addon), initialized.since, probe.since), grace: j.quick,
		}
		hasPart := slices.ContainsFunc(j.objects, func(other *manifest.Object) bool { return isAddon(other) && other.HasOwner(addon) })
		failed := clearest(addon, condition.isError)
		switch {
		case addon.GroupKind() == kinds.ClusterResourceSet:
			finding.Evidence = j.whyUnapplied(addon)
		case hasPart, conditionOf(addon, "Ready").Status == "True":
		case failed.Type != "":
			finding.Evidence = failed.String()
		case j.judgeUptake(addon):
		default:
			finding.Evidence, finding.grace = lacks(addon, ""), j.slow
		}
		if finding.Evidence != "" {
			j.report(finding)
		}
	}
}

// whyUnapplied says which resources of a ClusterResourceSet the cluster lacks, and why. It is "" if it has all.
func (j *judge) whyUnapplied(set *manifest.Object) string {
	why := ""
	if unmet := clearest(set, func(c condition) bool { return c.isUnmet() && c.severity != "" }); unmet.Type != "" {
		// Only the older contract's condition has the server's refusal.
		why = unmet.Why()
	} else if unmet := clearest(set, condition.isUnmet); unmet.Type != "" {
		why = unmet.Why()
	}
	if j.isBindingUnread && why == "" {
		return ""
	}
	var lacking []string
	for _, fields := range set.Maps("spec", "resources") {
		resource := manifest.New(fields)
		if name := resource.Text("kind") + "/" + resource.Text("name"); !j.appliedBy(set)[name] {
			lacking = append(lacking, name)
		}
	}
	if len(lacking) == 0 {
		return ""
	}
	for _, reference := range j.missing {
		if reference.user == set && slices.Contains(lacking, reference.to.String()) {
			return "its resource " + reference.to.String() + " does not exist"
		}
	}
	return "it has not applied " + message.List(lacking) + why
}

// appliedBy returns KIND/NAME of each resource of a set that the cluster's binding lists as applied.
func (j *judge) appliedBy(set *manifest.Object) map[string]bool {
	applied := map[string]bool{}
	binding := j.index[manifest.Key{GroupKind: bindingKind, Namespace: set.GetNamespace(), Name: j.cluster().GetName()}]
	if binding == nil {
		return applied
	}
	for _, entry := range binding.Maps("spec", "bindings") {
		if entry["clusterResourceSetName"] != set.GetName() {
			continue
		}
		for _, fields := range manifest.New(entry).Maps("resources") {
			resource := manifest.New(fields)
			applied[resource.Text("kind")+"/"+resource.Text("name")] = fields["applied"] == true
		}
	}
	return applied
}
