package generate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// The name and version of a provider that states none.
const (
	localName    = "infrastructure-local"
	localVersion = "v0.0.0"
)

// WithBundle returns a Generator whose BOM also has the infrastructure bundle at a source, and that bundle's name.
func (g *Generator) WithBundle(ctx context.Context, from string) (*Generator, string, error) {
	bundle, err := resolve.OpenSource(ctx, g.BOM.Fetcher, bom.Entry{Source: from})
	if err != nil {
		return nil, "", err
	}
	bundle.Name, bundle.Version = cmp.Or(bundle.Name, localName), cmp.Or(bundle.Version, localVersion)
	if bundle.Type() != label.Infrastructure {
		return nil, "", message.WithHint(fmt.Errorf("%s holds %s, which is no infrastructure provider", from, bundle.Name), message.Hint{
			CommandLine: "an overlay bundle goes with --overlay",
			API:         "an overlay bundle goes in Overlays",
		})
	}
	if listed := g.BOM.Get(bundle.Name); listed != nil {
		bundle.Values, bundle.PlanValues = listed.Values, listed.PlanValues
		// The BOM's signers hold for every published version of the provider.
		if signers := listed.Request().Signers; signers != "" && source.IsRemote(from) {
			if err := bundle.Verify(ctx, signers); err != nil {
				return nil, "", listed.Wrap(err)
			}
		}
	}
	return g.WithBOM(g.BOM.With(bundle.Provider)), bundle.Name, nil
}

// WithTemplate returns a Generator that renders one file in the place of any plan.
func (g *Generator) WithTemplate(template render.LoneTemplate) *Generator {
	options := g.Options
	options.Template = &template
	with := g.With(options)
	files := fileset.Set{layout.TemplateFile(""): fileset.Bytes(template.Data)}
	with.standIn = resolve.InMemory(g.BOM.Fetcher, bom.Entry{Name: localName, Version: localVersion, Source: template.Name}, files)
	return with
}
