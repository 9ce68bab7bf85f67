package management

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/util/retry"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// recordedHolders returns, by an object's ID, an installed provider that has it by the record. It leaves some providers out.
func (c *Cluster) recordedHolders(record *state.Record, except []string) map[string]string {
	holders := map[string]string{}
	for _, name := range without(c.Names(), except) {
		for _, id := range record.Providers[name].Objects {
			holders[id] = name
		}
	}
	return holders
}

// spareShared takes from a plan the pruning of objects that an installed provider outside it still has. An object's
// label names only the provider that was applied last.
func (c *Cluster) spareShared(ctx context.Context, request Request, plan *Plan) {
	if !slices.ContainsFunc(plan.impact().deletions, func(d deletion) bool { return d.verb == Prune }) {
		return
	}
	selected := resolve.Names(request.Providers)
	holders := c.recordedHolders(plan.record, selected)
	var unknown []Installed
	for _, other := range c.Providers {
		// The record is silent or outdated where clusterctl or an earlier lcm installed the provider.
		isRecorded := plan.record.Providers[other.Name].Bundles[other.Name] == other.Version
		if isRecorded || slices.Contains(selected, other.Name) || other.Name == label.CertManagerName {
			continue
		}
		objects, isKnown := c.objectsOf(ctx, request, plan.record, other)
		if !isKnown {
			unknown = append(unknown, other)
		}
		for _, id := range objectIDs(objects) {
			holders[id] = other.Name
		}
	}
	for i, change := range plan.Changes {
		plan.Changes[i].Steps = slices.DeleteFunc(change.Steps, func(step Step) bool {
			return step.Verb == Prune && c.isSpared(step.live, holders, unknown)
		})
	}
}

// isSpared reports whether another provider has an object or may have it, and tells the user. A provider whose
// components are unknown may have any object in its own namespace or in none.
func (c *Cluster) isSpared(object *manifest.Object, holders map[string]string, unknown []Installed) bool {
	if holder := holders[objectID(object)]; holder != "" {
		c.Notify.Warnf("%s stays, since %s has it too", object, holder)
		return true
	}
	for _, other := range unknown {
		if object.GetNamespace() == "" || object.GetNamespace() == other.Namespace {
			c.Notify.Warnf("%s stays, since %s may have it too, and its components cannot be read from the BOM", object, other.Name)
			return true
		}
	}
	return false
}

// objectsOf renders an installed provider from the BOM, only to learn which objects it has.
func (c *Cluster) objectsOf(
	ctx context.Context, request Request, record *state.Record, installed Installed,
) (objects []*manifest.Object, isKnown bool) {
	provider := request.BOM.Get(installed.Name)
	if provider == nil {
		return nil, false
	}
	components, err := request.Render(ctx, component.Selection{
		Providers: []*resolve.Provider{provider}, Namespaces: map[string]string{installed.Name: installed.Namespace},
		Set:          request.Values.Over(record.Layer(record.Readers[installed.Name])).Set(c.Notify.Silenced()),
		SharesValues: true, Placeholders: true,
	})
	if err != nil {
		return nil, false
	}
	return components[0].Objects, true
}

// deleteOwned deletes an object of a provider's. If it has changed since it was seen:
//
//	it now has                              result
//	another provider's label, or an owner   it stays, since it is no longer this provider's to delete
//	another UID                             kube.ErrChanged, since no plan has shown this object
//	only other content                      it is deleted, as a new plan would have it
func (c *Cluster) deleteOwned(ctx context.Context, seen *manifest.Object, mode kube.Mode) error {
	return retry.OnError(retry.DefaultRetry, isChanged, func() error {
		latest, err := c.Live(ctx, seen)
		switch {
		case latest == nil:
			return err
		case ownerOf(latest) != ownerOf(seen) || len(latest.GetOwnerReferences()) > len(seen.GetOwnerReferences()):
			c.Notify.Warnf("%s stays, since it has a new owner", seen)
			return nil
		case latest.GetUID() != seen.GetUID():
			return fmt.Errorf("%s %w: it was deleted and created again", seen, kube.ErrChanged)
		}
		return c.Delete(ctx, latest, mode)
	})
}
