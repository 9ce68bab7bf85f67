package resolve

import (
	"context"
	"maps"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// Folded returns the bundle's files with its base's, and a provider.yaml that names no base.
func (b *Bundle) Folded(ctx context.Context) (fileset.Set, error) {
	if _, err := b.WholeFiles(ctx); err != nil {
		return nil, err
	}
	below, _, err := b.Bases(ctx, Remote)
	if err != nil {
		return nil, err
	}
	delete(below, bundle.ProviderFile)
	files := b.Own.Over(below)
	if b.BaseRequest == nil || !files.Has(bundle.ProviderFile) {
		return files, nil
	}
	data, err := files.Read(bundle.ProviderFile)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(bundle.ProviderFile, data)
	if err != nil {
		return nil, err
	}
	if spec := yamldoc.Field(root, "spec"); spec != nil {
		yamldoc.Delete(spec, "base")
		// An entry that replaces the base has the version of that base, not the bundle's.
		if version := yamldoc.Field(spec, "version"); version != nil && !label.SameVersion(version.Value, b.Version) {
			version.Value = b.Version
		}
	}
	data, err = yamldoc.Write(root)
	files[bundle.ProviderFile] = fileset.Bytes(data)
	return files, err
}

// Annotations returns what the bundle's manifest says of it.
func (b *Bundle) Annotations(files fileset.Set) map[string]string {
	contract, _ := layout.Contract(files, b.Version) // a bundle may have none; `bundle check` judges that
	annotations := map[string]string{
		oci.NameAnnotation:         b.Name,
		oci.VersionAnnotation:      b.Version,
		oci.DescriptionAnnotation:  b.Spec.Description,
		oci.ContractAnnotation:     contract,
		oci.PlansAnnotation:        strings.Join(layout.PlanNames(layout.Plans(files, b.Name)), ","),
		oci.DefaultPlanAnnotation:  b.Spec.DefaultPlan,
		ocispec.AnnotationSource:   b.Spec.Source,
		ocispec.AnnotationLicenses: b.Spec.License,
		ocispec.AnnotationURL:      b.Spec.Homepage,
	}
	for name, plan := range b.Spec.Plans {
		annotations[oci.PlanAnnotation+name] = plan.Description
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations
}
