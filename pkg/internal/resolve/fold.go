package resolve

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Folded returns the bundle's files with its base's, and a provider.yaml that names no base.
func (b *Bundle) Folded(ctx context.Context) (fileset.Set, error) {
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
		// On another base, the version is that of the base.
		if version := yamldoc.Field(spec, "version"); version != nil && !label.SameVersion(version.Value, b.Version) {
			version.Value = b.Version
		}
	}
	data, err = yamldoc.Write(root)
	files[bundle.ProviderFile] = fileset.Bytes(data)
	return files, err
}
