package plan

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// checkFixed refuses changes that the server would take, but that cannot reach a running cluster.
func (p *planner) checkFixed(s states, changes []Change) {
	if p.creates() {
		return
	}
	kind := s.desired.GroupKind()
	for _, change := range changes {
		restores := s.stored != nil && same(At(s.stored, change.Path), change.To) && p.Origin != Inferred
		movesEndpoint := within(change.Path, "spec.controlPlaneEndpoint") && !isZero(change.From)
		inFixedPart := kind == kinds.Cluster && within(change.Path, "spec.clusterNetwork", "spec.infrastructureRef", "spec.controlPlaneRef")
		fixed := movesEndpoint || inFixedPart && !movesAPI(change)
		switch {
		case fixed && !restores:
			p.refusef("%s: %s cannot change on a running cluster; keep its value, or make a new cluster", s.live, PathText(change.Path))
		case kind == kinds.ConfigMap, kind == kinds.Secret:
			p.warnIfAppliedOnce(s)
		}
	}
}

// movesAPI reports whether a reference changes only in the version of its API.
func movesAPI(change Change) bool {
	_, isReference := change.To.(map[string]any)
	return isReference && change.From != nil && covers(change.From, change.To)
}

func (p *planner) warnIfAppliedOnce(s states) {
	for _, set := range p.Desired {
		key := s.live.Key()
		if slices.Contains(contract.AppliedOnce(set), key) && p.desired[contract.Updater(set, key).Key()] == nil {
			p.warnf("%s changes, but %s applies it only once, so the change does not reach the cluster's own objects", s.live, set)
		}
	}
}
