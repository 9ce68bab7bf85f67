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
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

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
		objects, err := c.listAll(ctx, kind)
		if err != nil {
			return fmt.Errorf("it counts as in use while objects of the kind %s cannot be read: %w", kind.Kind, err)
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

// listAll lists a kind in all namespaces. A kind that the server has defined and does not serve may still have objects.
func (c *Cluster) listAll(ctx context.Context, kind schema.GroupKind) ([]*manifest.Object, error) {
	version := c.storageVersion(kind)
	isDefined := slices.ContainsFunc(c.crds, func(crd *manifest.Object) bool {
		return kinds.DefinedBy(crd) == kind && crd.Condition("Established").Status == "True"
	})
	if isDefined && !c.Serves(version) {
		return nil, errors.New("the server has their CRD, and does not serve it")
	}
	return c.List(ctx, version, "", "")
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
