package lcm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"oras.land/oras-go/v2/registry"

	"github.com/capi-lcm/lcm/pkg/internal/airgap"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// CopyOptions say what CopyBOM copies, and where to.
type CopyOptions struct {
	// Destination is oci://REF or FILE.tar.
	Destination string
	// Images adds the container images that ListImages gives for Values.
	Images bool
	Values Values
	// KubernetesVersions are as in ListImagesFor.
	KubernetesVersions []string
	// Platforms, such as linux/amd64, limit the container images that have no pin.
	Platforms []string
	// Since is an earlier copy. A file then leaves out the layers of container images which that one has.
	Since string
}

// CopyBOM copies the BOM with its includes, bundles, bases, Helm charts, keys and signatures to a registry or a
// file, and returns the source of the copy. A repeated call takes up an interrupted one. It refuses a BOM whose values hold a secret.
func (c *Client) CopyBOM(ctx context.Context, options CopyOptions) (string, error) {
	return withBOM(ctx, c, options.Values.load, func(call *call, g *generate.Generator) (_ string, err error) {
		var to registry.Reference
		switch {
		case source.IsArchive(options.Destination):
			if err := slices.Concat(call.inputs.Paths, g.BOM.Paths).CheckOutput(options.Destination); err != nil {
				return "", err
			}
		case source.IsPath(options.Destination):
			return "", fmt.Errorf("%s: the destination is oci://REF or FILE.tar", options.Destination)
		default:
			to, err = fetch.Destination(options.Destination, "")
			if err != nil {
				return "", err
			}
		}
		if err := g.BOM.CheckPublic(); err != nil {
			return "", err
		}
		var contents airgap.Options
		if contents.Platforms, err = syncx.Map(1, options.Platforms, airgap.ParsePlatform); err != nil {
			return "", err
		}
		earlier, err := call.earlierCopy(ctx, options)
		if err != nil {
			return "", err
		}
		if options.Images {
			contents.Images, err = pullableImages(ctx, g, call.inputs.Sources, options.KubernetesVersions)
			if err != nil {
				return "", err
			}
		}
		// A copy has its charts already, and may be where their repositories cannot be reached.
		if g.BOM.Copy == nil {
			contents.Charts, err = g.Charts(ctx, call.inputs.Sources, options.KubernetesVersions)
			if err != nil {
				return "", err
			}
		}
		plan, err := airgap.Plan(ctx, g.BOM, contents)
		if err == nil && earlier != nil {
			err = plan.OmitHeld(ctx, earlier)
		}
		if err != nil {
			return "", err
		}
		if source.IsArchive(options.Destination) {
			return options.Destination, plan.ToArchive(ctx, options.Destination)
		}
		return plan.ToRegistry(ctx, to)
	})
}

// earlierCopy opens the copy in Since, or returns nil.
func (c *call) earlierCopy(ctx context.Context, options CopyOptions) (*fetch.Copy, error) {
	if options.Since == "" {
		return nil, nil
	}
	if !source.IsArchive(options.Destination) {
		return nil, errors.New("only a file can continue an earlier copy; a registry gets what it lacks in any case")
	}
	if err := (fileset.Inputs{options.Since}).CheckOutput(options.Destination); err != nil {
		return nil, err
	}
	if resolve.CanBeSigned(options.Since) {
		content, err := c.fetcher.Open(ctx, fetch.Request{Source: options.Since})
		if err != nil {
			return nil, err
		}
		if content.IsCopy {
			return fetch.ReadCopy(content)
		}
	}
	return nil, fmt.Errorf("%s is not a copy that `lcm bom copy` wrote", options.Since)
}

// pullableImages returns the images whose names are complete, and warns of those that still hold a variable.
func pullableImages(ctx context.Context, g *generate.Generator, given values.Sources, versions []string) (names []string, err error) {
	found, err := g.Images(ctx, given, versions)
	for _, image := range found {
		if len(image.Variables) > 0 {
			g.Notify.Warnf("%s is left out, since %s has no value", image.Image, message.List(image.Variables))
		} else {
			names = append(names, image.Image)
		}
	}
	return names, err
}
