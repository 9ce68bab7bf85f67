// Package render turns bundles and values into the objects of a cluster or of a management cluster.
package render

import (
	"github.com/capi-lcm/lcm/pkg/internal/catalog"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/memo"
	"github.com/capi-lcm/lcm/pkg/internal/notify"
	"github.com/capi-lcm/lcm/pkg/internal/pass"
	"github.com/capi-lcm/lcm/pkg/internal/subst"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
	"github.com/capi-lcm/lcm/pkg/internal/ytt"
)

// A Renderer serves one operation. It is safe for concurrent use, and parses each file once.
type Renderer struct {
	Catalog *catalog.Catalog
	Runner  *ytt.Runner
	Fetcher *fetch.Fetcher
	Notify  *notify.Notifier
	// RenameImage, if not nil, gives each container image its name in the output.
	RenameImage func(image string) string

	templates   memo.Map[fileKey, *subst.Template]
	sources     memo.Map[fileKey, *pass.Source]
	definitions memo.Map[fileKey, *tkg.Plan]
	userPasses  memo.Map[overlayKey, *pass.Source]
	indexes     memo.Map[string, []*kinds.Definition]
	plainCRDs   memo.Map[fileKey, []*kinds.Definition]
}

// A fileKey names a file or folder of a bundle, as seen with a reach.
type fileKey struct {
	bundle *catalog.Bundle
	name   string
	reach  catalog.Reach
}

func (r *Renderer) template(bundle *catalog.Bundle, files fileset.Set, name string) (*subst.Template, error) {
	return r.templates.Get(fileKey{bundle: bundle, name: name}, func() (*subst.Template, error) {
		source, err := files.Text(name)
		if err != nil {
			return nil, bundle.Wrap(err)
		}
		template, err := subst.Parse(name, source)
		return template, bundle.Wrap(err)
	})
}
