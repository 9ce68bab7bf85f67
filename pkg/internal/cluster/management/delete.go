package management

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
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
	objects, err := c.objectsToRemove(ctx, names, removal.IncludeCRDs, removal.IncludeNamespace)
	if err != nil {
		return err
	}
	kept, found, err := state.Load(ctx, c.Client, recordNamespace, recordName)
	if err == nil && (removal.IncludeCRDs || removal.IncludeNamespace) {
		err = removal.Confirm("Delete " + message.List(names) + ", and every object of the included CRDs and namespaces?")
	}
	if err != nil {
		return err
	}
	if found {
		forget(kept, names)
		if _, err := c.Apply(ctx, kept.Secret(recordNamespace, recordName), kube.Real); err != nil {
			return err
		}
	}
	for _, object := range objects {
		if err := c.Delete(ctx, object, kube.Real); err != nil {
			return err
		}
	}
	c.Notify.Stepf("Deleted %s.", message.List(names))
	return nil
}

// objectsToRemove returns the objects whose deletion, in that order, removes some providers. It refuses
// providers that anything still needs.
func (c *Cluster) objectsToRemove(ctx context.Context, names []string, withCRDs, withNamespace bool) ([]*manifest.Object, error) {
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
		if withCRDs || provider.Name == label.CertManagerName {
			own = append(own, crds...)
		}
		// Webhooks go first: without their server they would refuse the deletions after them.
		slices.SortStableFunc(own, func(a, b *manifest.Object) int { return component.Stage(b) - component.Stage(a) })
		for _, object := range own {
			shared := slices.ContainsFunc(c.Providers, func(other Installed) bool {
				return other.Namespace == object.GetName() && !slices.Contains(names, other.Name)
			})
			if object.GroupKind() != kinds.Namespace || withNamespace && !shared {
				objects = append(objects, object)
			}
		}
		objects = append(objects, provider.entry)
	}
	for _, object := range objects {
		err := c.Delete(ctx, object, kube.DryRun)
		if err != nil && !kube.Transient(err) {
			return nil, err
		}
	}
	return objects, nil
}

// running matches the kinds that stand for something that runs, as opposed to templates and identities.
var running = regexp.MustCompile(`(Cluster|Machine|MachinePool|ControlPlane)$`)

func (c *Cluster) checkUnused(ctx context.Context, provider Installed, crds []*manifest.Object, leaving []string) error {
	if provider.External {
		return errors.New("neither lcm nor clusterctl installed it, so it is left alone")
	}
	staying := slices.DeleteFunc(c.Names(), func(name string) bool {
		return slices.Contains(leaving, name) || name == label.CertManagerName
	})
	if kind := label.TypeOf(provider.Name); (kind == label.Core || kind == label.CertManager) && len(staying) > 0 {
		return fmt.Errorf("it is needed by %s; delete those first", message.List(staying))
	}
	defined := map[schema.GroupKind]bool{}
	searched := []schema.GroupKind{kinds.Cluster, kinds.MachineDeployment, kinds.MachinePool, kinds.Machine}
	for _, crd := range crds {
		if kind := kinds.DefinedBy(crd); !slices.Contains(searched, kind) {
			searched = append(searched, kind)
		}
		defined[kinds.DefinedBy(crd)] = true
	}
	var users []string
	for _, kind := range searched {
		objects, err := c.List(ctx, c.storageVersion(kind), "", "")
		if err != nil {
			return err
		}
		for _, object := range objects {
			if needsProvider(object, kind, defined) {
				users = append(users, kind.Kind+" "+path.Join(object.GetNamespace(), object.GetName()))
			}
		}
		if len(users) > 0 {
			return fmt.Errorf("it is still in use by %s; delete those first", message.List(users))
		}
	}
	return nil
}

// needsProvider reports whether an object of a kind depends on the provider that defines some kinds.
func needsProvider(object *manifest.Object, kind schema.GroupKind, defined map[schema.GroupKind]bool) (needs bool) {
	if defined[kind] {
		isUsersCertificate := kind.Group == certManagerGroup && ownerOf(object) == ""
		// An object with a finalizer could never be deleted without its controller.
		return running.MatchString(kind.Kind) || len(object.GetFinalizers()) > 0 || isUsersCertificate
	}
	manifest.Walk(object.Object["spec"], func(_ manifest.Path, value any) {
		reference, _ := value.(map[string]any)
		needs = needs || defined[kinds.Referent(reference)]
	})
	return needs
}

// storageVersion is the version in which objects can be listed while a conversion webhook is down.
func (c *Cluster) storageVersion(kind schema.GroupKind) schema.GroupVersionKind {
	for _, crd := range c.crds {
		if version := kinds.StorageVersion(crd); kinds.DefinedBy(crd) == kind && version.Object["served"] == true {
			return kind.WithVersion(version.Text("name"))
		}
	}
	return kube.Any(kind)
}
