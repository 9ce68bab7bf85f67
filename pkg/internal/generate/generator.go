// Package generate renders clusters and components from a user's inputs, and validates the result.
package generate

import (
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// Inputs are the user's values and overlays, with their files read.
type Inputs struct {
	values.Sources
	Overlays []*yttplan.Overlay
	// Paths lists where they were read from.
	Paths fileset.Inputs
}

// A Generator serves one BOM. It is safe for concurrent use.
type Generator struct {
	render.Options
	render.Renderers
	// standIn is the provider of a lone template for which the values name none.
	standIn *resolve.Provider
	// quiet returns a Generator like this one that says nothing.
	quiet         func() *Generator
	validator     validate.Validator
	variableNames syncx.Memo[fileKey, map[string]bool]
	policies      syncx.Memo[*resolve.Bundle, []*policy.Policy]
}

// New returns a Generator that leaves some rules of validation out.
func New(options render.Options, skipRules []string) *Generator {
	g := &Generator{Options: options, Renderers: render.New(options), validator: validate.Validator{Skip: skipRules}}
	g.quiet = sync.OnceValue(func() *Generator {
		options.Notify = options.Notify.Silenced()
		return New(options, skipRules)
	})
	return g
}

// WithBOM returns a Generator like g for another BOM.
func (g *Generator) WithBOM(bom *resolve.BOM) *Generator {
	options := g.Options
	options.BOM = bom
	return g.With(options)
}

// With returns a Generator that skips the same rules as g.
func (g *Generator) With(options render.Options) *Generator { return New(options, g.validator.Skip) }
