package lcm

import (
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// withPlan is withBOM for a call that only generates, and so can take a template or a bundle that no BOM lists.
func withPlan[T any](ctx context.Context, c *Client, options ClusterOptions, do func(*call, *generate.Generator) (T, error)) (T, error) {
	var template File
	load := func() (inputs generate.Inputs, err error) {
		plain := options
		plain.From = ""
		inputs, err = plain.load()
		if err != nil || options.From == "" {
			return inputs, err
		}
		inputs.Paths = append(inputs.Paths, options.From)
		template, err = options.readTemplate()
		return inputs, err
	}
	return withBOM(ctx, c, load, func(outer *call, g *generate.Generator) (result T, err error) {
		inner := *outer
		if isSource(options.Infrastructure) {
			var name string
			g, name, err = g.WithBundle(ctx, options.Infrastructure)
			if err != nil {
				return result, err
			}
			inner.inputs.Flags = values.One(values.Infrastructure, name, values.Flag("--infrastructure")).Over(inner.inputs.Flags)
			inner.inputs.Paths = append(inner.inputs.Paths, options.Infrastructure)
		}
		if options.From != "" {
			g = g.WithTemplate(render.LoneTemplate{Name: template.Name, Data: template.Content})
		}
		return do(&inner, g)
	})
}

func (options ClusterOptions) readTemplate() (File, error) {
	switch {
	case options.Plan != "":
		return File{}, message.WithHint(errors.New("a template takes the place of a plan"), message.Hint{
			CommandLine: "give one of --from and --plan",
			API:         "give one of From and Plan",
		})
	case !source.IsPath(options.From):
		return File{}, message.WithHint(errors.New("the template must be a file"), message.Hint{
			CommandLine: "download it for --from, or add its release with `lcm provider add`",
			API:         "download it for From, or add its release with AddProvider",
		})
	case options.From == stdinName && options.Values.readsStdin():
		return File{}, errStdinTwice
	}
	return options.Values.read(options.From)
}

// selectionWithBundles is selection for a call that only generates, where an infrastructure provider may be a bundle's
// source. It also returns a Generator whose BOM has those bundles.
func (options ManagementOptions) selectionWithBundles(
	ctx context.Context, g *generate.Generator, inputs generate.Inputs,
) (component.Selection, *generate.Generator, error) {
	options.Infrastructure = slices.Clone(options.Infrastructure)
	for i, selector := range options.Infrastructure {
		if !isSource(selector) {
			continue
		}
		with, name, err := g.WithBundle(ctx, selector)
		if err != nil {
			return component.Selection{}, nil, err
		}
		g, options.Infrastructure[i] = with, name
	}
	selection, err := options.selection(ctx, g, inputs)
	return selection, g, err
}

// isSource reports whether what selects a provider is a folder or an address, and not a name.
func isSource(selector string) bool { return source.IsFolderPath(selector) || !source.IsPath(selector) }
