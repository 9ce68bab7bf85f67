package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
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
	return c.ListImagesFor(ctx, given)
}

// ListImagesFor is ListImages with kubeadm's container images for some versions of Kubernetes, and not for the BOM's releases.
func (c *Client) ListImagesFor(ctx context.Context, given Values, kubernetesVersions ...string) ([]Image, error) {
	return withBOM(ctx, c, given.load, func(call *call, g *generate.Generator) ([]Image, error) {
		found, err := g.Images(ctx, call.inputs.Sources, kubernetesVersions)
		if err != nil {
			return nil, err
		}
		return convertAll(found, func(image generate.Image) Image {
			if g.RenameImage != nil && len(image.Variables) == 0 {
				image.Image = g.RenameImage(image.Image)
			}
			return Image(image)
		}), nil
	})
}
