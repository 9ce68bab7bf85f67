package lcm

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Image is a container image that the BOM's providers name.
type Image struct {
	Image     string   `json:"image"`
	Providers []string `json:"providers"`
	// Variables lists those in Image that have no value. Each stands there as ${NAME}.
	Variables []string `json:"variables,omitempty"`
}

// ListImages returns the images of controllers, and those in arguments, templates and the manifests
// inside them, as generated manifests name them. It asks no image's registry.
func (c *Client) ListImages(ctx context.Context, given Values) ([]Image, error) {
	return withInputs(ctx, c, given.load, func(op *operation, renderer *render.Renderer) ([]Image, error) {
		found, err := op.images(ctx, renderer)
		for i, image := range found {
			if renderer.RenameImage != nil && len(image.Variables) == 0 {
				found[i].Image = renderer.RenameImage(image.Image)
			}
		}
		return found, err
	})
}

func (op *operation) images(ctx context.Context, renderer *render.Renderer) ([]Image, error) {
	providers := renderer.Catalog.Providers
	lists, errs := syncx.Each(syncx.Cores(), providers, func(provider *resolve.Provider) ([]string, error) {
		return renderer.Images(ctx, provider, op.values())
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for i, list := range lists {
		for _, image := range list {
			users[image] = append(users[image], providers[i].Name)
		}
	}
	found := []Image{}
	for _, image := range slices.Sorted(maps.Keys(users)) {
		found = append(found, Image{Image: image, Providers: users[image], Variables: images.Variables(image)})
	}
	return found, nil
}

// imageRenamer returns what points an image at its copy or its mirror, or nil if there are neither.
func (op *operation) imageRenamer(bom *resolve.BOM) func(string) string {
	copies := slices.DeleteFunc(slices.Clone(bom.Copies), func(c *fetch.Copy) bool { return len(c.Images) == 0 })
	if len(copies) == 0 && len(op.config.Mirrors) == 0 {
		return nil
	}
	return func(image string) string {
		for _, held := range copies {
			if name := held.ImageName(image); name != "" {
				return name
			}
		}
		repository, version := images.Split(image)
		if mirrored := op.config.ImageMirror(repository + version); mirrored != "" {
			return mirrored
		}
		switch {
		case len(copies) == 0:
		case copies[0].IsArchive():
			op.notify.Warnf("nodes cannot pull from %s, so images keep their names; copy it to a registry with `lcm bom copy`", copies[0])
		default:
			op.notify.Warnf("the copy %s does not hold the image %s", copies[0], image)
		}
		return image
	}
}
