package apply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// Inputs are values and overlays.
type Inputs struct {
	Values   values.Sources
	Overlays []*yttplan.Overlay
}

// Rendered is a revision, with the values that were at hand for it.
type Rendered struct {
	*state.Revision
	Set *values.Set
}

// A Renderer turns inputs into objects.
type Renderer struct {
	// Generate renders and validates a cluster, and Replay only renders one.
	Generate, Replay func(Inputs) (Rendered, error)
	// FullVersion returns the release of Kubernetes that a version such as v1.34 means.
	FullVersion func(string) (string, error)
	// Overlay runs overlays over objects that no plan rendered.
	Overlay func([]*manifest.Object, *values.Set, []*yttplan.Overlay) ([]*manifest.Object, error)
}

// Options are what a user gives for a change.
type Options struct {
	Inputs
	Renderer
	// Reuse starts from the stored inputs, less Unset and RemoveOverlays.
	Reuse                 bool
	Unset, RemoveOverlays []string

	Adopt, Force, Overwrite bool

	// reader, if not nil, is shared by the plans of a fleet. resizedPool names the node pool whose size the call gives.
	reader      *reader
	resizedPool string
}

// over returns the given inputs over stored ones.
func (o Options) over(stored *state.Revision, notify *message.Notifier) (Inputs, error) {
	layer := stored.Layer()
	for _, name := range o.Unset {
		key := strings.ToUpper(name)
		if layer[key] == nil {
			hint := message.DidYouMean(name, slices.Collect(maps.Keys(layer)))
			return Inputs{}, fmt.Errorf("--unset %s: the cluster has no such value%s", name, hint)
		}
		if o.Values.Flags[key] != nil {
			return Inputs{}, fmt.Errorf("%s is both given and unset", name)
		}
	}
	for _, name := range o.Unset {
		delete(layer, strings.ToUpper(name))
	}
	sources := o.Values.Over(layer)
	// A variable that happens to be in today's environment must not change a running cluster.
	sources.Env = nil
	overlays, err := stored.OverlaysWith(o.Overlays, o.RemoveOverlays, notify)
	return Inputs{Values: sources, Overlays: overlays}, err
}

func isFlag(value *values.Value) bool { return value != nil && value.Source.IsCommandLine() }

func isFromSet(value values.Value) bool { return value.Source.IsSet() }

// checkRead refuses a --set that a rendering did not read.
func checkRead(set *values.Set) error {
	for _, value := range set.Unused() {
		if isFromSet(value) {
			return fmt.Errorf("nothing reads %s, so nothing was changed; "+
				"a misspelt image would leave the machines on the old one", value.Key)
		}
	}
	return nil
}

// setStates puts the stored and the desired manifest into the request.
func (c *Change) setStates(o Options, rendered Rendered) {
	c.Next, c.request.Desired = rendered.Revision, rendered.Objects()
	c.request.Force, c.request.Overwrite, c.reader = o.Force, o.Overwrite, o.reader
	var applied *state.Revision
	if c.Record != nil {
		applied, c.scaled = c.Record.Applied, maps.Clone(c.Record.Scaled)
		c.request.Stored, c.request.Attempted = applied.Objects(), c.Record.AttemptedObjects()
		c.request.Inventory = c.Record.Inventory
	}
	if applied != nil && applied.Manifest == nil {
		// A record of version 1 has no manifest, so its inputs are rendered again. If a newer bundle refuses
		// them, there is no stored state, and the planner goes by the owners of the live fields.
		c.request.Inferred = true
		inputs, _ := Options{}.over(applied, c.client.Notify) // nothing is given that could be wrong
		replayed, _ := o.Replay(inputs)
		c.request.Stored = replayed.Objects()
	}
	used := rendered.Set.Used()
	count := func(name string) plan.Count {
		value := used[name]
		// An upgrade's values file may well repeat the size at which the cluster began.
		given := isFlag(value) || c.request.Exact && value != nil && value.Source != values.Stored
		if given || applied == nil || applied.Values[name] != rendered.Values[name] {
			delete(c.scaled, name)
		}
		dropped := value == nil && applied != nil && applied.Values[name] != state.Value{}
		return plan.Count{Set: value != nil, Given: given, Dropped: dropped}
	}
	c.request.Counts = plan.Counts{
		ControlPlane: count(values.ControlPlaneCount), Workers: count(values.WorkerCount),
		Pool: o.resizedPool, InputsChanged: applied != nil && !applied.SameInputs(rendered.Revision),
	}
}

// warnOfAutoscaler says that a count in this call does not reach some workers.
func (c *Change) warnOfAutoscaler() {
	if c.Cluster == nil || c.Next == nil || !c.request.Counts.Workers.Given {
		return
	}
	for _, worker := range c.Cluster.Workers {
		stops := slices.ContainsFunc(c.Steps, func(step plan.Step) bool {
			return step.Object.Key() == worker.Key() && !plan.IsAutoscaled(step.Object)
		})
		if plan.IsAutoscaled(worker) && !stops {
			warning := fmt.Sprintf("an autoscaler sets the size of %s, so the given count does not apply to it", worker)
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

// warnOfDropped names the stored inputs that exact ones leave out, since the user may have forgotten them.
func (c *Change) warnOfDropped() {
	if c.Record == nil || c.Record.Applied == nil {
		return
	}
	if dropped := c.Record.Applied.Beyond(c.Next); len(dropped) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("the inputs of cluster %s leave out the stored %s; --reuse-values keeps what is stored",
			c.Name, message.List(dropped)))
	}
}

// restated returns a function that reports whether a field comes from a value of --set. It finds
// that out by rendering without the value, and only if a field has drifted.
func (o Options) restated(inputs Inputs, desired []*manifest.Object) func(manifest.Key, fieldpath.Path) bool {
	others := sync.OnceValue(func() (manifests [][]*manifest.Object) {
		for name, value := range o.Values.Flags {
			if value == nil || !isFromSet(*value) {
				continue
			}
			// Leaving the value out shows nothing if it is required or equals its default, so another text is tried too.
			for _, other := range []*values.Value{nil, {Key: name, Text: value.Text + "0"}} {
				varied := Inputs{Values: inputs.Values.Under(values.Layer{name: other}), Overlays: inputs.Overlays}
				if rendered, err := o.Replay(varied); err == nil {
					manifests = append(manifests, rendered.Objects())
				}
			}
		}
		return manifests
	})
	return func(key manifest.Key, path fieldpath.Path) bool {
		return slices.ContainsFunc(others(), func(other []*manifest.Object) bool {
			return !reflect.DeepEqual(plan.At(find(other, key), path), plan.At(find(desired, key), path))
		})
	}
}
