package apply

import (
	"context"
	"maps"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// Stored returns the revision that a cluster is meant to have, with the numbers of a later scale.
func Stored(ctx context.Context, cluster *workload.Cluster) (*state.Revision, error) {
	store := state.Store{Client: cluster.Client, Namespace: cluster.GetNamespace(), Cluster: cluster.GetName()}
	record, err := store.Load(ctx)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, noRecordError(cluster.GetName())
	}
	revision := *record.Latest()
	revision.Values = maps.Clone(revision.Values)
	for name, count := range record.Scaled {
		if _, isSet := revision.Values[name]; isSet {
			revision.Values[name] = state.Value{Text: strconv.Itoa(count)}
		}
	}
	return &revision, nil
}
