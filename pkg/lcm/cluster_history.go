package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
)

// A Revision is one change of a cluster's inputs or manifest. One that an earlier release of lcm stored has no time, user or BOM.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time,omitzero"`
	// User is the name by which the management cluster knew who made the change.
	User string `json:"user,omitempty"`
	// BOM is the source of the BOM that rendered the manifest.
	BOM     string         `json:"bom,omitempty"`
	Bundles []StoredBundle `json:"bundles"`
	// Version is that of the control plane.
	Version string `json:"version,omitempty"`
	// Changes names the values, overlays and bundles that differ from those of the revision before.
	Changes []string `json:"changes"`
	// RollbackTo is the number of the revision that this one brought back, or 0.
	RollbackTo int `json:"rollbackTo,omitempty"`
	// Finished says that the revision reached all the cluster's machines.
	Finished bool `json:"finished"`
}

// ClusterHistory returns a cluster's last revisions, from the oldest to the current one.
func (c *Client) ClusterHistory(ctx context.Context, ref ClusterRef) (history []Revision, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		revisions, err := apply.History(ctx, cluster)
		history = convertAll(revisions, publicRevision)
		return err
	})
	return history, err
}

func publicRevision(revision *state.Revision) Revision {
	note := revision.Note
	return Revision{
		Number: note.Number, Time: note.Time, User: note.User, BOM: note.BOM, Bundles: convertAll(revision.Bundles, publicBundle),
		Version: contract.VersionIn(revision.Objects()), Changes: append([]string{}, note.Changes...),
		RollbackTo: note.RollbackTo, Finished: note.Finished,
	}
}

func publicBundle(b state.Bundle) StoredBundle {
	return StoredBundle{Name: b.Name, Version: b.Version, Digest: b.Digest}
}
