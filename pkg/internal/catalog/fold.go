package catalog

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/yamldoc"
)

// Folded returns the bundle's files with its base's, and a provider.yaml that names no base.
func (b *Bundle) Folded(ctx context.Context) (fileset.Set, error) {
	files, err := b.Files(ctx, Remote)
	if err != nil || b.Spec.Base == nil {
		return files, err
	}
	data, err := files.Read(bundle.ProviderFile)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(bundle.ProviderFile, data)
	if err != nil {
		return nil, err
	}
	yamldoc.Delete(yamldoc.Field(root, "spec"), "base")
	data, err = yamldoc.Write(root)
	return fileset.Set{bundle.ProviderFile: fileset.Bytes(data)}.Over(files), err
}
