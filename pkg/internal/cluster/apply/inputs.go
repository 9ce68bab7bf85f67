package apply

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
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

// A Renderer is what a change needs of the BOM.
type Renderer struct {
	// Generate renders and validates a cluster, and Replay only renders one.
	Generate, Replay func(Inputs) (Rendered, error)
	// Overlay runs overlays over objects that no plan rendered.
	Overlay func([]*manifest.Object, *values.Set, []*yttplan.Overlay) ([]*manifest.Object, error)
	// Expand is as in plan.Live.
	Expand func([]*manifest.Object) map[manifest.Key][]*manifest.Object
	// FullVersion returns the release of Kubernetes that a version such as v1.34 means for a control plane, which may be nil.
	FullVersion func(version string, controlPlane *manifest.Object) (string, error)
	// VersionOf returns the version that the BOM has of a bundle, or "".
	VersionOf func(bundle string) string
}

// Allow lists what a change refuses unless the user says otherwise.
type Allow struct {
	plan.Allow
	// Adopt allows a cluster that another tool made, and Downgrade bundles that are older or missing.
	Adopt, Downgrade bool
}

// Options are what a user gives for a change.
type Options struct {
	Inputs
	Renderer
	Allow Allow
	// Unset and RemoveOverlays name stored inputs to drop.
	Unset, RemoveOverlays []string

	// usage, if not nil, is shared by the plans of a fleet. resizedPool names the node pool whose size the call gives.
	usage       *usage.Graph
	resizedPool string
}

// over returns the given inputs over stored ones.
func (o Options) over(stored *state.Revision, notify *message.Notifier) (Inputs, error) {
	layer := stored.Layer()
	for _, name := range o.Unset {
		key := strings.ToUpper(name)
		if layer[key] == nil {
			nearest := message.DidYouMean(name, slices.Collect(maps.Keys(layer)))
			return Inputs{}, fmt.Errorf("cannot unset %s: the cluster has no such value%s", name, nearest)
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

// checkRead refuses a --set that a rendering did not read.
func checkRead(set *values.Set) error {
	for _, value := range set.Unused() {
		if value.Source.IsSet() {
			return fmt.Errorf("nothing reads %s, so nothing was changed; check its spelling", value.Key)
		}
	}
	return nil
}

// replay renders the inputs of the last finished change with today's BOM. Those of an unfinished one hold the arguments
// of a call that may now be repeated. The result is empty if a newer bundle refuses them.
func (s subject) replay(o Options) Rendered {
	revision := cmp.Or(s.Record.Applied, s.Record.Pending)
	inputs, _ := Options{}.over(revision, s.Client.Notify) // nothing is given that could be wrong
	// A record may lack these two, which the live cluster then tells.
	fallback := values.One(values.Namespace, s.Namespace, values.Stored)
	fallback.Put(values.ClusterName, s.Name, values.Stored)
	inputs.Values = inputs.Values.Over(fallback)
	rendered, _ := o.Replay(inputs)
	return rendered
}

func (s subject) history(o Options) plan.History {
	var history plan.History
	if s.Record != nil {
		history = plan.History{
			Stored: s.Record.Applied.Objects(), Attempted: s.Record.AttemptedObjects(),
			Inventory: s.Record.Inventory, Delivered: s.Record.Delivered,
		}
	}
	switch {
	case s.Cluster == nil:
	case s.Record == nil || s.Record.Applied == nil:
		// An adoption that was cut short has a record, and no applied revision.
		history.Origin = plan.Adopted
	case s.Record.Applied.Manifest == nil && o.Replay == nil:
		history.Origin = plan.Inferred
	case s.Record.Applied.Manifest == nil:
		// A record of version 1 has no manifest. If its inputs do not render, the planner goes by the owners of the live fields.
		history.Origin, history.Stored = plan.Inferred, s.replay(o).Objects()
	}
	return history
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

// givenAgain returns a function that reports whether a field comes from a value of --set. It finds
// that out by rendering without the value, and only if a field has drifted.
func (o Options) givenAgain(inputs Inputs, desired []*manifest.Object) func(manifest.Key, fieldpath.Path) bool {
	others := sync.OnceValue(func() (manifests []manifest.Index) {
		for name, value := range o.Values.Flags {
			if value == nil || !value.Source.IsSet() {
				continue
			}
			// Leaving the value out shows nothing if it is required or equals its default, so another text is tried too.
			for _, other := range []*values.Value{nil, {Key: name, Text: value.Text + "0", Source: value.Source}} {
				varied := Inputs{Values: inputs.Values.Under(values.Layer{name: other}), Overlays: inputs.Overlays}
				if rendered, err := o.Replay(varied); err == nil {
					manifests = append(manifests, manifest.NewIndex(rendered.Objects()))
				}
			}
		}
		return manifests
	})
	wanted := manifest.NewIndex(desired)
	return func(key manifest.Key, path fieldpath.Path) bool {
		return slices.ContainsFunc(others(), func(other manifest.Index) bool {
			return !reflect.DeepEqual(plan.At(other[key], path), plan.At(wanted[key], path))
		})
	}
}
