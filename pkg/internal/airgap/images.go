package airgap

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ImageRenamer returns a function that gives an image its pin and points it at its copy or its mirror, or nil if there are none.
func ImageRenamer(bom *resolve.BOM, settings *config.Config, notifier *message.Notifier) func(string) string {
	redirect := imageRedirector(bom, settings, notifier)
	if len(bom.ImageDigests) == 0 {
		return redirect
	}
	return func(image string) string {
		pin := bom.ImageDigests[image]
		if redirect != nil {
			image = redirect(image)
		}
		return strings.TrimSuffix(image+"@"+pin, "@")
	}
}

func imageRedirector(bom *resolve.BOM, settings *config.Config, notifier *message.Notifier) func(string) string {
	copies := slices.DeleteFunc(slices.Clone(bom.Copies), func(c *fetch.Copy) bool { return len(c.Images) == 0 })
	if len(copies) == 0 && len(settings.Mirrors) == 0 {
		return nil
	}
	return func(image string) string {
		for _, held := range copies {
			if name := held.ImageName(image); name != "" {
				return name
			}
		}
		repository, version := images.Split(image)
		if mirrored := settings.ImageMirror(repository + version); mirrored != "" {
			return mirrored
		}
		switch {
		case len(copies) == 0:
		case copies[0].IsArchive():
			notifier.Warnf("nodes cannot pull from %s, so container images keep their names; copy it to a registry with `lcm bom copy`",
				copies[0])
		default:
			notifier.Warnf("the copy %s does not hold the container image %s", copies[0], image)
		}
		return image
	}
}

// Registries returns, for each registry whose images are in a copy or behind a mirror, where nodes find them. A mirror counts
// only if it is of a whole registry.
func Registries(bom *resolve.BOM, settings *config.Config) []nodes.Registry {
	found := map[string]*nodes.Registry{}
	add := func(image, renamed string) {
		repository, _ := images.Split(image)
		registry, name, _ := strings.Cut(repository, "/")
		place, _ := images.Split(renamed)
		place, keepsName := strings.CutSuffix(place, "/"+name)
		if found[registry] == nil && keepsName {
			host, prefix, _ := strings.Cut(place, "/")
			address := url.URL{Scheme: "https", Host: host, Path: path.Join("/v2", prefix)}
			if settings.Plain(host) {
				address.Scheme = "http"
			}
			found[registry] = &nodes.Registry{Registry: registry, URL: address.String(), Repositories: []string{}}
		}
		if entry := found[registry]; entry != nil && name != anyImage && !slices.Contains(entry.Repositories, name) {
			entry.Repositories = append(entry.Repositories, name)
		}
	}
	for _, held := range bom.Copies {
		for _, image := range slices.Sorted(maps.Keys(held.Images)) {
			add(image, held.ImageName(image))
		}
	}
	for _, mirror := range settings.Mirrors {
		if registry := strings.TrimSuffix(mirror.From, "/"); !strings.Contains(registry, "/") {
			add(registry+"/"+anyImage, settings.ImageMirror(registry+"/"+anyImage))
		}
	}
	var registries []nodes.Registry
	for _, name := range slices.Sorted(maps.Keys(found)) {
		registries = append(registries, *found[name])
	}
	return registries
}

// anyImage shows where a mirror puts the images of a registry.
const anyImage = "any/image"
