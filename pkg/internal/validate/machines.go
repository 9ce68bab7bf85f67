package validate

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// state returns the objects as the server would store them, with those of each topology that was expanded in full.
func (x *index) state() contract.State {
	state := contract.State{Made: map[manifest.Key][]*manifest.Object{}}
	for _, c := range x.checks {
		switch {
		case IsEncrypted(c.object):
		case c.origin == nil:
			state.Objects = append(state.Objects, c.comparable())
		case !c.origin.partial:
			cluster := c.origin.cluster.object.Key()
			state.Made[cluster] = append(state.Made[cluster], c.comparable())
		}
	}
	return state
}

// Topologies returns what core makes from each topology among some objects, where that can be known offline.
func (v *Validator) Topologies(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher) map[manifest.Key][]*manifest.Object {
	x, err := v.load(ctx, objects, crds)
	if err != nil {
		return nil
	}
	return x.state().Made
}

// MachineFindings returns what a change does to a group's machines, as notes.
func MachineFindings(change contract.MachineChange) []Finding {
	note := Finding{Level: Note, Rule: RuleUpdate, Object: change.Group.String(), Message: change.Outcome()}
	if change.Group.Namespace != "" {
		note.Message += ", in the namespace " + change.Group.Namespace
	}
	if !change.KeepsImage {
		return []Finding{note}
	}
	return []Finding{note, {
		Level: Note, Rule: RuleUpdate, Object: note.Object, Message: "the version changes, and no machine template does",
		Fix: "if the machine image holds Kubernetes, name the new one",
	}}
}

// removedProtected refuses a change that removes an object with deletion protection.
func removedProtected(old, current *index) (findings []Finding) {
	for _, c := range old.checks {
		if c.origin == nil && contract.IsProtected(c.object) && current.first[c.object.Key()] == nil {
			findings = append(findings, Finding{
				Level: Error, Rule: RuleUpdate, Object: c.object.String(), Place: c.object.File,
				Message: "it is removed, and is " + contract.ErrProtected.Error(),
				Fix:     "first take DELETION_PROTECTION off in a change of its own",
			})
		}
	}
	return findings
}
