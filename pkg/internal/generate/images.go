package generate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Image is a container image that the BOM's providers name.
type Image struct {
	Image     string
	Providers []string
	// Variables lists those in Image that have no value.
	Variables []string
}

// Images returns the images of all the BOM's providers, before any is renamed.
func (g *Generator) Images(ctx context.Context, given values.Sources) ([]Image, error) {
	providers := g.BOM.Providers
	lists, errs := syncx.Each(syncx.Cores(), providers, func(provider *resolve.Provider) ([]string, error) {
		return g.Inspector.Images(ctx, provider, given.Set(g.Notify))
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
