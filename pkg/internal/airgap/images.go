package airgap

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ImageRenamer returns a function that points an image at its copy or its mirror, or nil if there is neither.
func ImageRenamer(bom *resolve.BOM, settings *config.Config, notifier *message.Notifier) func(string) string {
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
			notifier.Warnf("nodes cannot pull from %s, so images keep their names; copy it to a registry with `lcm bom copy`", copies[0])
		default:
			notifier.Warnf("the copy %s does not hold the image %s", copies[0], image)
		}
		return image
	}
}
