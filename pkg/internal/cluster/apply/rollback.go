package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Rollback plans to apply an earlier revision as a new one, or for 0 the last one that finished. It renders nothing.
func Rollback(ctx context.Context, cluster *workload.Cluster, number int, allow plan.Allow) (*Change, error) {
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	earlier, err := s.wayBack(number)
	if err != nil {
		return nil, err
	}
	s.Client.Notify.Stepf("Going back to revision %d of cluster %s.", earlier.Note.Number, s.Name)
	next := earlier.Again()
	next.Note.BOM, next.Note.RollbackTo = earlier.Note.BOM, earlier.Note.Number
	// A revision from a record of version 2 does not know them.
	if next.Traits == nil {
		next.Traits = s.Record.Latest().Traits
	}
	s.keepProtection(next)
	history := s.history(Options{})
	deliverSecrets(history, next)
	// Reading a value marks it as used, which each stored one was.
	set := values.Sources{Files: next.Layer()}.Set(s.Client.Notify)
	for name := range next.Values {
		set.Given(name)
	}
	counts, scaled := s.counts(Rendered{Revision: next, Set: set}, "", func(values.Value) bool { return false })
	target := plan.Target{Desired: next.Objects(), Traits: next.Traits, Counts: counts}
	c := &Change{subject: s, Next: next, scaled: scaled, copies: earlier.Copies, request: plan.Rollback(history, target, allow)}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// keepProtection carries the cluster's deletion protection into a revision from before it, since only a change of its own ends it.
func (s subject) keepProtection(next *state.Revision) {
	value, isSet := s.Record.Latest().Values[values.DeletionProtection]
	current, cluster := manifest.NewIndex(s.Record.Latest().Objects())[s.key()], manifest.NewIndex(next.Objects())[s.key()]
	if current == nil || cluster == nil || !contract.IsProtected(current) || contract.IsProtected(cluster) {
		return
	}
	cluster.Put("true", "metadata", "annotations", contract.ProtectionAnnotation)
	if isSet {
		next.Values = maps.Collect(maps.All(next.Values))
		next.Values[values.DeletionProtection] = value
	}
}

// wayBack returns the revision that a rollback is to apply.
func (s subject) wayBack(number int) (*state.Revision, error) {
	all, err := s.Record.Revisions()
	if err != nil {
		return nil, err
	}
	if number == 0 {
		number = defaultRevision(all)
	}
	if number == 0 && len(all) == 1 {
		return nil, message.WithHint(fmt.Errorf("cluster %s has no revision before the current one", s.Name), message.Hint{
			CommandLine: "correct its values with `lcm cluster upgrade`", API: "correct its values with UpgradeCluster",
		})
	}
	if number == 0 {
		return nil, message.WithHint(fmt.Errorf("cluster %s has no finished revision before the current one", s.Name), message.Hint{
			CommandLine: "name one that `lcm cluster history` lists", API: "set Revision to one that ClusterHistory lists",
		})
	}
	revision, err := s.numbered(all, number)
	if err == nil && revision.Manifest == nil {
		err = message.WithHint(fmt.Errorf("revision %d of cluster %s is from an lcm that stored no manifest", number, s.Name), message.Hint{
			CommandLine: fmt.Sprintf("apply the inputs that `lcm cluster values --revision %d --show-secrets` prints", number),
			API:         "apply the inputs that ClusterValues returns for it",
		})
	}
	return revision, err
}

// defaultRevision returns the number of the last finished revision before the current one, or 0. A rollback that no
// run has seen finish keeps its goal, or repeating it after a timeout would return to the very revision that it left.
func defaultRevision(all []*state.Revision) int {
	current := all[len(all)-1].Note
	if current.RollbackTo != 0 && !current.Finished {
		if slices.ContainsFunc(all, func(revision *state.Revision) bool { return revision.Note.Number == current.RollbackTo }) {
			return current.RollbackTo
		}
		return current.Number
	}
	for _, revision := range slices.Backward(all[:len(all)-1]) {
		// A record of version 1 or 2 does not say whether a revision finished.
		if revision.Note.Finished || revision.Note.Number == 1 && revision.Note.Time.IsZero() {
			return revision.Note.Number
		}
	}
	return 0
}
