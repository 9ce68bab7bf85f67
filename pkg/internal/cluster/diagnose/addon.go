package diagnose

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

func isAddon(object *manifest.Object) bool {
	return object.GroupKind().Group == kinds.AddonsGroup && object.GroupKind() != addon.Binding
}

// judgeAddons judges the add-ons of a cluster whose API server answers. An add-on's own conditions are of all the clusters
// that it selects, so what its controller has made for this cluster counts first.
func (j *judge) judgeAddons() {
	initialized, probe := conditionOf(j.cluster(), "ControlPlaneInitialized"), conditionOf(j.cluster(), "RemoteConnectionProbe")
	if initialized.Status != "True" || probe.Status == "False" {
		return
	}
	for _, object := range j.objects {
		if !isAddon(object) || object.IsDeleting() || contract.IsPaused(object) {
			continue
		}
		finding := Finding{
			Cause: AddonFailed, Object: object, Next: j.correctStep("the add-on"),
			Since: latest(writtenAt(object), initialized.since, probe.since), grace: j.quick,
		}
		hasPart := slices.ContainsFunc(j.objects, func(other *manifest.Object) bool { return isAddon(other) && other.HasOwner(object) })
		failed := clearest(object, condition.isError)
		switch {
		case object.GroupKind() == kinds.ClusterResourceSet:
			finding.Evidence = j.whyUnapplied(object)
		case hasPart, conditionOf(object, "Ready").Status == "True":
		case failed.Type != "":
			finding.Evidence = failed.String()
		case j.judgeUptake(object):
		default:
			finding.Evidence, finding.grace = lacks(object, ""), j.slow
		}
		if finding.Evidence != "" {
			j.report(finding)
		}
	}
}

// whyUnapplied says which resources of a ClusterResourceSet the cluster lacks, and why. It is "" if it has all.
func (j *judge) whyUnapplied(set *manifest.Object) string {
	if j.isBindingUnread {
		if unmet := clearest(set, condition.isUnmet); unmet.Type != "" {
			return unmet.String()
		}
		return ""
	}

	binding := j.index[manifest.Key{GroupKind: addon.Binding, Namespace: set.GetNamespace(), Name: j.cluster().GetName()}]
	return addon.SetStatus(j.cluster(), set, binding, j.known).Reason
}
