package management

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// An impact is what a plan destroys: the objects that it deletes, and the settings of other installers that it undoes.
// Only the settings need an answer. The objects are what the BOM's versions drop, so asking for those is consent.
type impact struct {
	deletions []deletion
	drift     []Drift
}

// A deletion is that of one object. With the UID, it does not stand for a later object of the same name.
type deletion struct {
	verb   Verb
	object manifest.Key
	uid    types.UID
}

func (d deletion) String() string {
	word := "deletes"
	if d.verb == Replace {
		word = "replaces"
	}
	return fmt.Sprintf("%s %s %s", word, d.object.Kind, path.Join(d.object.Namespace, d.object.Name))
}

// Drift lists the settings that another installer made, and that a change would undo.
func (c Change) Drift() []Drift { return impactOf(c.Steps...).drift }

func (p *Plan) impact() impact {
	var steps []Step
	for _, change := range p.Changes {
		steps = append(steps, change.Steps...)
	}
	return impactOf(steps...)
}

func impactOf(steps ...Step) (found impact) {
	for _, step := range steps {
		if step.Verb == Prune || step.Verb == Replace {
			found.deletions = append(found.deletions, deletion{verb: step.Verb, object: step.live.Key(), uid: step.live.GetUID()})
		}
		found.drift = append(found.drift, step.drift...)
	}
	return found
}

func removalImpact(objects []*manifest.Object) (found impact) {
	for _, object := range objects {
		found.deletions = append(found.deletions, deletion{verb: Prune, object: object.Key(), uid: object.GetUID()})
	}
	return found
}

// beyond describes what an impact has that another lacks.
func (i impact) beyond(shown impact) []string {
	return slices.Concat(texts(without(i.deletions, shown.deletions)), texts(without(i.drift, shown.drift)))
}

func (i impact) question(place string) string {
	text := "These settings were made without lcm, and the given values do not keep them:\n  " + strings.Join(texts(i.drift), "\n  ")
	if len(i.deletions) > 0 {
		text += "\nThe apply also:\n  " + strings.Join(texts(i.deletions), "\n  ")
	}
	return text + "\nChange them on " + place + "?"
}

// checkWithin refuses the impact of a second plan, if the first did not show all of it.
func (c *Cluster) checkWithin(latest, shown impact) error {
	more := latest.beyond(shown)
	if len(more) == 0 {
		return nil
	}
	err := fmt.Errorf("%s has changed since the plan was made, so nothing was changed; the plan did not show:\n  %s",
		c.Place(), strings.Join(more, "\n  "))
	return message.WithHint(err, message.Hint{CommandLine: "run the command again for a new plan", API: "repeat the call for a new plan"})
}

func without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(others, item) })
}

func texts[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}
