package lcm

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A BundleSource names a bundle that no BOM has to list.
type BundleSource struct {
	// Source is a folder, oci://REF, a release's URL or builtin://NAME.
	Source string
	// Name and Version are needed where neither provider.yaml nor a NAME/VERSION folder states them.
	Name, Version string
}

func (op *operation) openBundle(ctx context.Context, from BundleSource) (*resolve.Bundle, error) {
	bundle, err := resolve.OpenSource(ctx, op.fetcher, bom.Entry{Source: from.Source, Name: from.Name, Version: from.Version})
	if err != nil {
		return nil, err
	}
	return bundle, bundle.Identified()
}

// PushBundle publishes a bundle, with its base folded in, to oci://REF and returns oci://REF@DIGEST.
// The same files always give the same digest. A reference without a tag gets the version.
func (c *Client) PushBundle(ctx context.Context, from BundleSource, reference string) (string, error) {
	return run(c, func(op *operation) (string, error) {
		bundle, err := op.openBundle(ctx, from)
		if err != nil {
			return "", err
		}
		files, err := bundle.Folded(ctx)
		if err != nil {
			return "", err
		}
		if ref, err := source.Reference(reference, bundle.Version); err == nil {
			if tagged, err := label.ParseVersion(ref.Reference); err == nil && tagged.Prerelease() == "" && !label.SameVersion(ref.Reference, bundle.Version) {
				op.notify.Warnf("the tag is %s, but the bundle's version is %s", ref.Reference, bundle.Version)
			}
		}
		packed, err := oci.Pack(oci.BundleType, files, annotate(bundle, files))
		if err != nil {
			return "", bundle.Wrap(err)
		}
		return op.fetcher.Push(ctx, packed, reference, bundle.Version)
	})
}

// annotate returns what a bundle's manifest says of it.
func annotate(bundle *resolve.Bundle, files fileset.Set) map[string]string {
	contract, _ := layout.Contract(files, bundle.Version) // a bundle may have none; `bundle check` judges that
	annotations := map[string]string{
		oci.NameAnnotation:        bundle.Name,
		oci.VersionAnnotation:     bundle.Version,
		oci.DescriptionAnnotation: bundle.Spec.Description,
		oci.ContractAnnotation:    contract,
		oci.PlansAnnotation:       strings.Join(layout.PlanNames(layout.Plans(files, bundle.Name)), ","),
		oci.DefaultPlanAnnotation: bundle.Spec.DefaultPlan,
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations
}

// PullBundle writes the files of oci://REF, or of any other source, to a new or empty folder.
func (c *Client) PullBundle(ctx context.Context, reference, dir string) error {
	_, err := run(c, func(op *operation) (struct{}, error) {
		if source.IsPath(reference) {
			return struct{}{}, fmt.Errorf("%s: want a reference such as oci://HOST/REPOSITORY:TAG", reference)
		}
		content, err := op.fetcher.Open(ctx, fetch.Request{Source: reference})
		if err != nil {
			return struct{}{}, err
		}
		files, err := content.Files()
		if err == nil {
			err = resolve.CheckIsBundle(files, reference)
		}
		if err == nil {
			err = files.WriteTo(dir)
		}
		if name := content.Annotations[oci.NameAnnotation]; err == nil && name != "" {
			op.notify.Stepf("Wrote %s %s to %s.", name, content.Annotations[oci.VersionAnnotation], dir)
		}
		return struct{}{}, err
	})
	return err
}
