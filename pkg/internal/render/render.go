// Package render turns bundles and values into the objects of a cluster or of a management cluster.
package render

import (
	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Options are what rendering works with.
type Options struct {
	BOM    *resolve.BOM
	Runner *ytt.Runner
	Cache  cache.Cache
	Notify *message.Notifier
	// RenameImage, if not nil, gives each container image its name in the output.
	RenameImage func(image string) string
	// MirrorImage, if not nil, returns the name of an image behind a mirror, or "". It is for those that no manifest spells out.
	MirrorImage func(image string) string
	// Registries says where nodes find the container images of some registries.
	Registries []nodes.Registry
	Adapter    Adapter
	// Template, if not nil, takes the place of every provider's plans.
	Template *LoneTemplate
}

// Renderers serve one BOM. They share what they parse, and are safe for concurrent use.
type Renderers struct {
	Clusters   *ClusterRenderer
	Components *ComponentRenderer
	CRDs       *CRDIndex
	Inspector  *Inspector
}

// New returns the renderers of a BOM.
func New(options Options) Renderers {
	files := &sources{bom: options.BOM, notify: options.Notify, runner: options.Runner}
	out := output{runner: options.Runner, notify: options.Notify, renameImage: options.RenameImage}
	definitions := &crdCache{disk: options.Cache}
	components := &ComponentRenderer{output: out, sources: files, crds: definitions, adapter: options.Adapter}
	index := &CRDIndex{bom: options.BOM, notify: options.Notify, sources: files, cache: definitions, components: components}
	clusters := &ClusterRenderer{
		output: out, sources: files, crds: index, adapter: options.Adapter, lone: options.Template, registries: options.Registries,
	}
	return Renderers{
		Clusters: clusters, Components: components, CRDs: index,
		Inspector: &Inspector{output: out, bom: options.BOM, sources: files, clusters: clusters, components: components},
	}
}

// output is what each renderer needs to produce objects and messages.
type output struct {
	runner      *ytt.Runner
	notify      *message.Notifier
	renameImage func(image string) string
}

func (o output) renameImages(objects []*manifest.Object) {
	if o.renameImage == nil {
		return
	}
	for _, object := range objects {
		images.Rename(object, o.renameImage)
	}
}
