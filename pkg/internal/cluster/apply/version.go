package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// appliedVersion returns the version that lcm last gave the control plane, or else the one that it has.
func (s subject) appliedVersion() string {
	if s.Record == nil {
		return s.Cluster.Version()
	}
	return cmp.Or(contract.VersionIn(s.Record.Latest().Objects()), s.Cluster.Version())
}

// storedVersion returns the value of KUBERNETES_VERSION that gives the cluster's version. Without a stored one, that is
// the version without the suffix, which is the plan's to add.
func (s subject) storedVersion() string {
	bare, _, _ := strings.Cut(s.appliedVersion(), "+")
	if !contract.IsKubernetes(bare) {
		bare = ""
	}
	if s.Record == nil {
		return bare
	}
	return cmp.Or(s.Record.Latest().Values[values.KubernetesVersion].Text, bare)
}

// renderAtVersion renders an upgrade. The plan's rendering decides the control plane's version, with two exceptions:
// a plan that does not read a given version gets it all the same, and a newer plan does not move a cluster by itself.
func (s subject) renderAtVersion(o Options, inputs Inputs, given string) (Rendered, error) {
	rendered, err := o.Generate(inputs)
	if err != nil {
		return rendered, err
	}
	objects := rendered.Objects()
	switch planned, applied := contract.VersionIn(objects), s.appliedVersion(); {
	case given != "":
		s.moveTo(objects, given)
	case planned == "" && contract.VersionIn(s.Record.Latest().Objects()) != "":
		contract.AddVersion(objects, applied)
	case planned != applied && !s.inputsMoveVersion(o, planned):
		setVersion(objects, applied)
	}
	return rendered, nil
}

// inputsMoveVersion reports whether a rendered version is due to the call, as with a value such as OPENSHIFT_VERSION.
// It is not if the stored inputs give that version too.
func (s subject) inputsMoveVersion(o Options, planned string) bool {
	replayed := s.replay(o)
	return replayed.Revision != nil && contract.VersionIn(replayed.Objects()) != planned && o.hasValues()
}

// hasValues reports whether a call gives anything that a plan could take its version from.
func (o Options) hasValues() bool {
	return o.givesMoreThan(values.ClusterName, values.Namespace, values.KubernetesVersion)
}

// moveTo gives a manifest a version that the call names, if it does.
func (s subject) moveTo(objects []*manifest.Object, version string) {
	if version != "" {
		contract.AddVersion(objects, version)
		setVersion(objects, version)
		s.versionPools(objects)
	}
}

// setVersion moves a manifest to a version that its plan has not rendered, and keeps a suffix such as +rke2r1. Workers
// that it holds at another version than the control plane stay.
func setVersion(objects []*manifest.Object, version string) {
	planned := contract.VersionIn(objects)
	if planned == "" || version == "" || isFormOf(planned, version) {
		return
	}
	if _, suffix, hasSuffix := strings.Cut(planned, "+"); hasSuffix && !strings.Contains(version, "+") {
		version += "+" + suffix
	}
	contract.ReplaceVersion(objects, version)
}

// isFormOf reports whether a plan may have made a text from a version: with a suffix, without the v, or without the patch.
func isFormOf(text, version string) bool {
	text, version = strings.TrimPrefix(text, "v"), strings.TrimPrefix(version, "v")
	suffix, hasVersion := strings.CutPrefix(text, version)
	return hasVersion && (suffix == "" || suffix[0] == '+' || suffix[0] == '-') || strings.HasPrefix(version, text+".")
}

// versionPools gives the control plane's version to each MachinePool that has none, from the first time that this version
// moves. A managed pool without one would keep its old nodes for good.
func (s subject) versionPools(objects []*manifest.Object) {
	version := contract.VersionIn(objects)
	if s.Cluster == nil || s.Cluster.HasTopology() || !contract.IsKubernetes(version) {
		return
	}
	var earlier []*manifest.Object
	if s.Record != nil {
		earlier = s.Record.Latest().Objects()
	}
	moves := s.appliedVersion() != "" && !isFormOf(s.appliedVersion(), version) && !isFormOf(version, s.appliedVersion())
	stored := manifest.NewIndex(earlier)
	for _, pool := range objects {
		if pool.GroupKind() != kinds.MachinePool || pool.Text(contract.WorkersVersionPath...) != "" {
			continue
		}
		hadVersion := stored[pool.Key()] != nil && stored[pool.Key()].Text(contract.WorkersVersionPath...) != ""
		if moves || hadVersion {
			pool.Put(label.WithV(version), contract.WorkersVersionPath...)
		}
	}
}

// movesVersion reports whether the plan changes the version of the control plane or of workers.
func (c *Change) movesVersion() bool {
	return slices.ContainsFunc(c.Steps, func(step plan.Step) bool { return step.Touches(contract.VersionPaths...) })
}

// checkVersion refuses a plan that takes the control plane to a version that it cannot go to.
func (c *Change) checkVersion(ctx context.Context) error {
	holder, path := contract.VersionHolder(c.request.Desired)
	if c.Cluster == nil || holder == nil || holder.Text(path...) == "" {
		return nil
	}
	if step := c.StepFor(holder.Key()); step == nil || !step.Touches(strings.Join(path, ".")) {
		return nil
	}
	return c.Cluster.CheckUpgrade(holder.Text(path...), c.chainsUpgrades(ctx))
}

// chainsUpgrades reports whether the cluster's class tells core the versions to go through.
func (c *Change) chainsUpgrades(ctx context.Context) bool {
	key := contract.ReferenceFor(contract.ClusterIn(c.request.Desired), contract.ClassRole).Key
	class := manifest.NewIndex(c.request.Desired)[key]
	if class == nil && key.Name != "" {
		class, _ = c.Client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name) // without it, one minor version is safe
	}
	return contract.ChainsUpgrades(class)
}
