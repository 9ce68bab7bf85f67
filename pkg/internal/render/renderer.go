// Package render turns bundles and values into the objects of a cluster or of a management cluster.
package render

import (
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// A Renderer serves one operation. It is safe for concurrent use, and parses each file once.
type Renderer struct {
	Catalog *resolve.BOM
	Runner  *ytt.Runner
	Fetcher *fetch.Fetcher
	Notify  *message.Notifier
	// RenameImage, if not nil, gives each container image its name in the output.
	RenameImage func(image string) string

	templates   syncx.Memo[fileKey, *envsubst.Template]
	sources     syncx.Memo[fileKey, *yttplan.Source]
	definitions syncx.Memo[fileKey, *tkg.Plan]
	userPasses  syncx.Memo[overlayKey, *yttplan.Source]
	indexes     syncx.Memo[string, []*kinds.Definition]
	plainCRDs   syncx.Memo[fileKey, []*kinds.Definition]
}

// A fileKey names a file or folder of a bundle, as seen with a reach.
type fileKey struct {
	bundle *resolve.Bundle
	name   string
	reach  resolve.FetchPolicy
}

func (r *Renderer) template(bundle *resolve.Bundle, files fileset.Set, name string) (*envsubst.Template, error) {
	return r.templates.Get(fileKey{bundle: bundle, name: name}, func() (*envsubst.Template, error) {
		source, err := files.Text(name)
		if err != nil {
			return nil, bundle.Wrap(err)
		}
		template, err := envsubst.Parse(name, source)
		return template, bundle.Wrap(err)
	})
}
