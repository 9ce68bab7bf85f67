package lcm

import (
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

// PushBOM publishes the BOM's file, with its public keys inline, and returns oci://REF@DIGEST.
func (c *Client) PushBOM(ctx context.Context, reference string) (string, error) {
	return withBOM(ctx, c, func(op *operation, renderer *render.Renderer) (string, error) {
		resolved := renderer.Catalog
		if resolved.Copy != nil {
			return "", fmt.Errorf("%s is a copy, whose bundles must travel with it; use `lcm bom copy`", resolved.Source)
		}
		file, err := edit.Parse(resolved.Source, resolved.Text)
		if err != nil {
			return "", err
		}
		named := slices.DeleteFunc(slices.Clone(file.BOM.Spec.Include), func(include string) bool { return include == source.BuiltinBOM })
		data, edited := resolved.Text, false
		for _, entry := range file.BOM.Spec.Providers {
			if named = append(named, entry.Source); entry.Base != nil && entry.Base.Source != "" {
				named = append(named, entry.Base.Source)
			}
			if entry.PublicKey != "" && !source.IsPEM(entry.PublicKey) {
				if entry.PublicKey, err = op.fetcher.ReadKey(resolved.Get(entry.Name).PublicKey); err != nil {
					return "", err
				}
				file.Put(entry)
				edited = true
			}
		}
		if edited {
			if data, err = file.Bytes(); err != nil {
				return "", err
			}
		}
		if index := slices.IndexFunc(named, source.IsPath); index >= 0 {
			return "", fmt.Errorf("%s names the local path %s, which a BOM in a registry cannot; push that first, or carry everything with `lcm bom copy`", resolved.Source, named[index])
		}
		packed, err := oci.Pack(oci.BOMType, fileset.Set{resolve.BOMFile: fileset.Bytes(data)}, nil)
		if err != nil {
			return "", err
		}
		return op.fetcher.Push(ctx, packed, reference, "")
	})
}
