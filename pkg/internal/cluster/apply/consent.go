package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ErrDeclined says that a change needs consent, and has none.
var ErrDeclined = message.WithHint(errors.New("not confirmed, so nothing was changed"),
	message.Hint{CommandLine: "answer y on a terminal, or pass --yes", API: "give a Confirm that agrees"})

// Consent is the one gate before a change:
//
//	there is        the change has                             it
//	anything        no impact, and is no twin                  goes ahead
//	someone to ask  an impact, or is a twin                    goes ahead on a yes
//	nobody to ask   only the impact that its arguments cause   goes ahead, if it is an upgrade, a scale or a pool's change
//	nobody to ask   more                                       is refused
//
// confirm is nil if there is nobody to ask.
func (c *Change) Consent(ctx context.Context, confirm func(question string) bool) error {
	switch {
	case c.risk() == "":
		return nil
	case confirm != nil:
		c.wasAsked = true
		verb := "Change"
		if c.Cluster == nil {
			verb = "Create"
		}
		return Ask(confirm, fmt.Sprintf("This %s. %s %s?", c.risk(), verb, c.describe()))
	case c.ownImpact == nil:
		return ErrDeclined
	}
	own, err := c.ownImpact(ctx)
	if more := c.Impact.Beyond(own); err == nil && !more.IsEmpty() {
		return fmt.Errorf("beyond what the arguments ask for, the stored inputs under this BOM and this lcm "+
			"give a change that %s; that is %w", more, ErrDeclined)
	}
	return err
}

// Ask returns ErrDeclined unless confirm, which may be nil, agrees.
func Ask(confirm func(question string) bool, question string) error {
	if confirm == nil || !confirm(question) {
		return ErrDeclined
	}
	return nil
}

// risk says what needs consent, as in "replaces 2 machines of MachineDeployment/a". It is "" for nothing.
func (c *Change) risk() string {
	if len(c.namesakes) > 0 {
		return fmt.Sprintf("makes a second cluster %s: no namespace is given, and there is one in %s", c.Name, message.List(c.namesakes))
	}
	return c.Impact.String()
}

func (s subject) describe() string {
	return fmt.Sprintf("cluster %s in namespace %s on %s", s.Name, s.Namespace, s.Client.Place())
}

// wholeImpact is the ownImpact of a change that holds nothing but what its arguments say.
func (c *Change) wholeImpact(context.Context) (contract.Impact, error) { return c.Impact, nil }

// impactOver returns the ownImpact of a change over the stored inputs. withoutArguments returns the same change
// without the call's arguments, or nil if the stored inputs do not render. An impact is the arguments' own if
// that change lacks it, or if they would cause it all the same, as a new version does under any BOM.
func (c *Change) impactOver(withoutArguments func() *Change) func(context.Context) (contract.Impact, error) {
	return func(ctx context.Context) (contract.Impact, error) {
		baseline := withoutArguments()
		if baseline == nil {
			return c.namedImpact(), nil
		}
		if err := baseline.makePlan(ctx); err != nil {
			return contract.Impact{}, err
		}
		before, after := contract.State{Objects: baseline.request.Desired}, contract.State{Objects: c.request.Desired}
		if c.expand != nil && c.Cluster.HasTopology() {
			before.Made, after.Made = c.expand(before.Objects), c.expand(after.Objects)
		}
		anyway := contract.Impact{Machines: contract.Machines(before, after, contract.Rename)}
		// The manifests do not know how far the groups have been scaled.
		for i := range anyway.Machines {
			anyway.Machines[i].Count = 0
		}
		return c.Impact.Beyond(baseline.Impact).With(anyway).With(c.namedImpact()), nil
	}
}

// namedImpact returns the impact that is certain to come from the arguments: a new version replaces every machine.
func (c *Change) namedImpact() contract.Impact {
	if !c.request.VersionGiven || !c.movesVersion() {
		return contract.Impact{}
	}
	isDeletion := func(change contract.MachineChange) bool { return change.Effect == contract.Delete }
	return contract.Impact{Machines: slices.DeleteFunc(slices.Clone(c.Impact.Machines), isDeletion)}
}

// Warn tells the user of what the plan leaves as it is.
func (c *Change) Warn() {
	for _, warning := range c.Warnings {
		c.Client.Notify.Warnf("%s", warning)
	}
	if c.Cluster != nil {
		for _, paused := range c.Cluster.Paused() {
			c.Client.Notify.Warnf("%s is paused, so no change reaches its machines", paused)
		}
	}
}

// Refused returns the reasons for which no option would let the plan run, or nil.
func (c *Change) Refused() error {
	if len(c.Refusals) == 0 {
		return nil
	}
	return c.refusal(c.Refusals...)
}

// Blocked returns all that keeps the plan from running, or nil.
func (c *Change) Blocked() error {
	if len(c.Conflicts) > 0 {
		err := c.refusal(slices.Concat(c.Refusals, c.Conflicts)...)
		return message.Reword(errors.Join(kube.ErrConflict, err), err.Error())
	}
	if len(c.Steps) > 0 && len(c.Refusals) == 0 && c.staysPaused() {
		return workload.PausedError(c.Cluster.Object)
	}
	return c.Refused()
}

func (c *Change) staysPaused() bool {
	step := c.StepFor(c.key())
	return c.Cluster != nil && contract.IsPaused(c.Cluster.Object) && (step == nil || contract.IsPaused(step.Object))
}

func (s subject) refusal(reasons ...error) error {
	outcome := "changed"
	if s.Cluster == nil {
		outcome = "created"
	}
	return listed(fmt.Sprintf("this is refused for cluster %s, so nothing was %s", s.Name, outcome), reasons)
}

// listed returns an error with a line for each reason.
func listed(heading string, reasons []error) error {
	joined := errors.Join(reasons...)
	return message.Reword(joined, heading+":\n  "+strings.ReplaceAll(joined.Error(), "\n", "\n  "))
}
