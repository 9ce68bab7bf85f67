package management

import (
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Removal names installed providers to remove. Names may be short where they are unambiguous.
type Removal struct {
	Names                         []string
	IncludeCRDs, IncludeNamespace bool
	// Confirm returns nil if the user agrees to a question.
	Confirm func(question string) error
}

// Remove deletes providers, unless anything still uses one.
func (c *Cluster) Remove(ctx context.Context, removal Removal) error {
	names, err := syncx.Map(1, removal.Names, func(name string) (string, error) {
		return label.Choose(name, c.Names(), func() string {
			return fmt.Sprintf("%q is not installed (installed: %s)", name, message.List(c.Names()))
		})
	})
	if err != nil {
		return err
	}
	objects, err := c.objectsToRemove(ctx, names, removal)
	if err == nil && (removal.IncludeCRDs || removal.IncludeNamespace) {
		objects, err = c.confirmRemoval(ctx, names, removal, objects)
	}
	if err != nil {
		return err
	}
	// A provider counts as installed while it has its entry, which a namespace would take along. So a run that stops
	// early leaves the record alone, and one that stops late can be repeated.
	var last []*manifest.Object
	for _, object := range objects {
		isEntry := slices.ContainsFunc(c.Providers, func(provider Installed) bool { return provider.entry.Key() == object.Key() })
		if isEntry || object.GroupKind() == kinds.Namespace {
			last = append(last, object)
		} else if err := c.deleteOwned(ctx, object, kube.Real); err != nil {
			return err
		}
	}
	if err := c.forgetProviders(ctx, names); err != nil {
		return err
	}
	for _, object := range last {
		if err := c.deleteOwned(ctx, object, kube.Real); err != nil {
			return err
		}
	}
	c.Notify.Stepf("Deleted %s from %s.", message.List(names), c.Place())
	return nil
}

// confirmRemoval asks, and returns the objects to delete as they are after the answer, which may have taken any time.
func (c *Cluster) confirmRemoval(
	ctx context.Context, names []string, removal Removal, shown []*manifest.Object,
) ([]*manifest.Object, error) {
	const question = "Delete %s from %s, and every object of the included CRDs and namespaces?"
	if err := removal.Confirm(fmt.Sprintf(question, message.List(names), c.Place())); err != nil {
		return nil, err
	}
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	objects, err := c.objectsToRemove(ctx, names, removal)
	if err != nil {
		return nil, err
	}
	return objects, c.checkWithin(removalImpact(objects), removalImpact(shown))
}

// objectsToRemove returns the objects whose deletion, in that order, removes some providers. It refuses
// providers that anything still needs.
func (c *Cluster) objectsToRemove(ctx context.Context, names []string, removal Removal) ([]*manifest.Object, error) {
	record, _, err := c.loadRecord(ctx)
	if err != nil {
		return nil, err
	}
	held := c.recordedHolders(record, names)
	present, err := c.owned(ctx, nil)
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, provider := range slices.Backward(c.Providers) {
		if !slices.Contains(names, provider.Name) {
			continue
		}
		crds := slices.DeleteFunc(slices.Clone(c.crds), func(crd *manifest.Object) bool { return ownerOf(crd) != provider.Name })
		if err := c.checkUnused(ctx, provider, crds, names); err != nil {
			return nil, fmt.Errorf("%s: %w", provider.Name, err)
		}
		own := present[provider.Name]
		// cert-manager has no inventory; its CRDs are what says that it is installed.
		if removal.IncludeCRDs || provider.Name == label.CertManagerName {
			own = append(own, crds...)
		}
		// Webhooks go first: without their server they would refuse the deletions after them.
		slices.SortStableFunc(own, func(a, b *manifest.Object) int { return component.Stage(b) - component.Stage(a) })
		for _, object := range own {
			shared := slices.ContainsFunc(c.Providers, func(other Installed) bool {
				return other.Namespace == object.GetName() && !slices.Contains(names, other.Name)
			})
			switch holder := held[objectID(object)]; {
			case object.GroupKind() == kinds.Namespace && (shared || !removal.IncludeNamespace):
			case holder != "":
				c.Notify.Warnf("%s stays, since %s has it too", object, holder)
			default:
				objects = append(objects, object)
			}
		}
		objects = append(objects, provider.entry)
	}
	for _, object := range objects {
		err := c.deleteOwned(ctx, object, kube.DryRun)
		if err != nil && !kube.Transient(err) {
			return nil, err
		}
	}
	return objects, nil
}
