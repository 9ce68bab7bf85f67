package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ErrConflict says that a change would overwrite what someone else set, or what other clusters use.
var ErrConflict = errors.New("the change conflicts with what is on the cluster")

// Warn tells the user of what the plan leaves as it is.
func (c *Change) Warn() {
	for _, warning := range c.Warnings {
		c.client.Notify.Warnf("%s", warning)
	}
	if c.Cluster != nil {
		for _, paused := range c.Cluster.Paused() {
			c.client.Notify.Warnf("%s is paused, so no change reaches its machines", paused)
		}
	}
}

// Refused returns the reasons for which no flag would let the plan run, or nil.
func (c *Change) Refused() error {
	if len(c.Refusals) == 0 {
		return nil
	}
	return errors.New(c.explain(c.Refusals))
}

// Blocked returns all that keeps the plan from running, or nil.
func (c *Change) Blocked() error {
	if len(c.Conflicts) > 0 {
		return message.Reword(ErrConflict, c.explain(slices.Concat(c.Refusals, c.Conflicts)))
	}
	if len(c.Steps) > 0 && len(c.Refusals) == 0 && c.staysPaused() {
		return workload.PausedError(c.Cluster.Object)
	}
	return c.Refused()
}

func (c *Change) staysPaused() bool {
	return c.Cluster != nil && workload.IsPaused(c.Cluster.Object) && workload.IsPaused(c.clusterAfter())
}

// clusterAfter returns the Cluster as the plan leaves it.
func (c *Change) clusterAfter() *manifest.Object {
	for _, step := range c.Steps {
		if step.Object.Key() == c.key() {
			return step.Object
		}
	}
	return c.Cluster.Object
}

func (c *Change) explain(reasons []string) string {
	outcome := "changed"
	if c.Cluster == nil {
		outcome = "created"
	}
	return fmt.Sprintf("this is refused for cluster %s, so nothing was %s:\n  %s", c.Name, outcome, strings.Join(reasons, "\n  "))
}

// Question returns what to ask before the plan replaces machines or deletes objects. It is "" if it does neither.
func (c *Change) Question() string {
	groups := map[plan.Effect][]string{}
	for _, rollout := range c.Rollouts {
		groups[rollout.Effect] = append(groups[rollout.Effect], rollout.Group.String())
	}
	var deleted, parts []string
	for _, step := range c.Steps {
		if step.Action == plan.Delete {
			deleted = append(deleted, step.Object.String())
		}
	}
	say := func(what string, names []string) {
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("This %s %s. ", what, message.List(names)))
		}
	}
	say("replaces the machines of", groups[plan.Replace])
	say("may replace the machines of", groups[plan.MayReplace])
	say("deletes the machines of", groups[plan.Remove])
	say("deletes", deleted)
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("%sChange cluster %s?", strings.Join(parts, ""), c.Name)
}
