package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// A Confirm is asked before a change that needs the user's consent. A nil one says that there is nobody to ask. The change
// is then declined, except that an upgrade, a scale, a restart and SetNodePool go ahead with the impact that their own options cause.
type Confirm = func(question string) bool

// asking returns a Confirm as a function that gives ErrDeclined for a no.
func asking(confirm Confirm) func(question string) error {
	return func(question string) error { return apply.Ask(confirm, question) }
}

// A procedure says how a planned change is made. Every change of a cluster goes through carryOut.
type procedure struct {
	review  func(*ClusterDiff)
	confirm Confirm
	// waitFor is a state, or "".
	waitFor string
	timeout time.Duration
}

// upToDateIf returns the state that a change waits for, or "".
func upToDateIf(wait bool) string {
	if wait {
		return workload.UpToDate
	}
	return ""
}

// carryOut shows a change, gets consent where it takes that, and makes it.
func (p procedure) carryOut(ctx context.Context, change *apply.Change) (*ClusterDiff, error) {
	change.Warn()
	diff := publicDiff(change)
	if err := change.Blocked(); err != nil {
		return diff, err
	}
	if p.review != nil {
		p.review(diff)
	}
	if err := change.Consent(ctx, p.confirm); err != nil {
		return diff, err
	}
	return diff, change.Run(ctx, p.waitFor, deadline(p.timeout))
}
