package render

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// sources reads the templates and ytt passes of a BOM's bundles and of the user's overlays, each once.
type sources struct {
	bom    *resolve.BOM
	notify *message.Notifier
	runner *ytt.Runner

	templates  syncx.Memo[fileKey, *template]
	passes     syncx.Memo[fileKey, *yttplan.Source]
	userPasses syncx.Memo[overlayKey, *yttplan.Source]
	adapters   syncx.Memo[*resolve.Bundle, nodes.Adapters]
}

// A fileKey names a file or folder of a bundle, as seen under a fetch policy.
type fileKey struct {
	bundle *resolve.Bundle
	name   string
	policy resolve.FetchPolicy
}

// template reads one of a bundle's files, and the schema among them.
func (s *sources) template(ctx context.Context, bundle *resolve.Bundle, files fileset.Set, name string) (*template, error) {
	return s.templates.Get(fileKey{bundle: bundle, name: name}, func() (*template, error) {
		t := &template{bundle: bundle}
		text, err := files.Text(name)
		if err == nil {
			t.Template, err = envsubst.Parse(name, text)
		}
		if err != nil || !files.Has(layout.SchemaFile) {
			return t, bundle.Wrap(err)
		}
		// A base on a server is left alone if the bundle has the whole schema itself.
		source, err := s.schemaSource(ctx, bundle, resolve.Local)
		if err == nil && (source == nil || source.Incomplete()) {
			source, err = s.schemaSource(ctx, bundle, resolve.Remote)
		}
		if err == nil {
			t.schema, err = source.ForTemplates(ctx, s.runner)
		}
		return t, err
	})
}

// warnUnmet warns of required providers that the BOM has in another version. An absent one may be
// on the cluster already.
func (s *sources) warnUnmet(bundle *resolve.Bundle) {
	for _, unmet := range bundle.Unmet(s.bom.VersionOf) {
		if unmet.Present != "" {
			s.notify.Warnf("%s %s", bundle.Name, unmet)
		}
	}
}

func (s *sources) userSources(overlays []*yttplan.Overlay, dir string) ([]*yttplan.Source, error) {
	return syncx.Map(1, overlays, func(overlay *yttplan.Overlay) (*yttplan.Source, error) {
		return s.userPasses.Get(overlayKey{overlay, dir}, func() (*yttplan.Source, error) { return overlay.Source(dir) })
	})
}

type overlayKey struct {
	overlay *yttplan.Overlay
	dir     string
}

// bundleSource returns the pass of a bundle's folder, or nil.
func (s *sources) bundleSource(
	ctx context.Context, bundle *resolve.Bundle, dir string, policy resolve.FetchPolicy,
) (*yttplan.Source, error) {
	return s.passes.Get(fileKey{bundle, dir, policy}, func() (*yttplan.Source, error) {
		files, err := bundle.Files(ctx, policy)
		if err != nil {
			return nil, err
		}
		source, err := yttplan.FromBundle(bundle.Name, files, dir)
		if source != nil {
			source.Partial = dir == layout.ClusterOverlays || dir == layout.ComponentsOverlays || dir == layout.ResourcesDir
			source.IsBuiltin = bundle.IsBuiltin() && source.IsWithin(bundle.Own)
		}
		return source, err
	})
}

// schemaSource returns the pass of a bundle's schema alone, or nil.
func (s *sources) schemaSource(ctx context.Context, bundle *resolve.Bundle, policy resolve.FetchPolicy) (*yttplan.Source, error) {
	return s.passes.Get(fileKey{bundle, layout.SchemaFile, policy}, func() (*yttplan.Source, error) {
		files, err := bundle.Files(ctx, policy)
		if err != nil {
			return nil, err
		}
		source, err := yttplan.FromSchema(bundle.Name, files)
		if source != nil {
			source.IsBuiltin = bundle.IsBuiltin() && source.IsWithin(bundle.Own)
		}
		return source, err
	})
}
