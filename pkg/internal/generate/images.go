package generate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// An Image is a container image that the BOM or its providers name.
type Image struct {
	Image     string
	Providers []string
	// Variables lists those in Image that have no value.
	Variables []string
}

// Images returns the images of the BOM and all its providers, before any is renamed. For the given versions of Kubernetes, or
// else for the BOM's releases, it adds kubeadm's own and those that the version decides.
func (g *Generator) Images(ctx context.Context, given values.Sources, versions []string) ([]Image, error) {
	releases, err := g.chooseReleases(versions)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	add := func(user string, list []string) {
		for _, image := range list {
			if !slices.Contains(users[image], user) {
				users[image] = append(users[image], user)
			}
		}
	}
	for _, plan := range g.BOM.PlanPatterns() {
		// Only the entries with values for that plan can differ from the first round.
		providers := slices.DeleteFunc(slices.Clone(g.BOM.Providers), func(provider *resolve.Provider) bool {
			return plan != "" && provider.Type() != label.Overlay && len(provider.PlanValues.For(plan)) == 0
		})
		lists, errs := syncx.Each(syncx.Cores(), providers, func(provider *resolve.Provider) ([]string, error) {
			return g.imagesAtReleases(ctx, provider, given, plan, releases)
		})
		if err := errors.Join(errs...); err != nil {
			return nil, err
		}
		for i, list := range lists {
			add(providers[i].Name, list)
		}
	}
	add(values.FromBOM.String(), g.imagesInValues(releases))
	for _, release := range releases {
		if release != nil && slices.Contains(g.BOM.ControlPlanesOf(*release), label.KubeadmControlPlane) {
			own, err := boot.ImagesOf(release.Version)
			if err != nil {
				g.Notify.Warnf("%s; name them under images in the BOM", message.ForCommandLine(err))
				continue
			}
			add("kubeadm", own.List())
		}
	}
	add(values.FromBOM.String(), g.BOM.Images)
	found := []Image{}
	for _, image := range slices.Sorted(maps.Keys(users)) {
		found = append(found, Image{Image: image, Providers: users[image], Variables: images.Variables(image)})
	}
	return found, nil
}

// setFor returns the user's values over the BOM's, for a listing. release may be nil.
func (g *Generator) setFor(given values.Sources, plan string, release *bom.KubernetesRelease, providers ...*resolve.Provider) *values.Set {
	sources := given.Over(g.BOM.PlanValuesFor(plan, release, providers...))
	if release != nil {
		sources = sources.Under(values.One(values.KubernetesVersion, release.Version, values.FromBOM))
	}
	return sources.Set(g.Notify)
}

// chooseReleases returns the releases of some versions, or else the BOM's. Where there are none it returns one nil.
func (g *Generator) chooseReleases(versions []string) (releases []*bom.KubernetesRelease, err error) {
	for _, version := range versions {
		matching, err := g.releasesMeantBy(version)
		if err != nil {
			return nil, err
		}
		releases = append(releases, matching...)
	}
	if len(versions) == 0 {
		for i := range g.BOM.Releases {
			releases = append(releases, &g.BOM.Releases[i])
		}
	}
	if len(releases) == 0 {
		return []*bom.KubernetesRelease{nil}, nil
	}
	return releases, nil
}

// releasesMeantBy returns the release that a version means for each stack. Without releases, a version stands for itself.
func (g *Generator) releasesMeantBy(version string) (releases []*bom.KubernetesRelease, _ error) {
	if len(g.BOM.Releases) == 0 {
		_, err := label.ParseVersion(version)
		return []*bom.KubernetesRelease{{Version: label.WithV(version)}}, err
	}
	for _, stack := range g.stacks() {
		if release, _ := g.BOM.ReleasesFor(stack).Find(version); release != nil {
			releases = append(releases, release)
		}
	}
	_, err := g.BOM.Releases.Find(version)
	return releases, err
}

// imagesInValues returns the images in the texts of the BOM's values, such as the manifest of a CNI.
func (g *Generator) imagesInValues(releases []*bom.KubernetesRelease) (found []string) {
	isSearched := map[string]bool{}
	for _, plan := range g.BOM.PlanPatterns() {
		for _, provider := range g.BOM.Providers {
			for i, release := range releases {
				if i > 0 && release.Values[provider.Name]+releases[i-1].Values[provider.Name] == "" {
					continue
				}
				for _, value := range g.BOM.PlanValuesFor(plan, release, provider) {
					if value != nil && !values.IsSecret(value.Key) && !isSearched[value.Text] {
						isSearched[value.Text] = true
						found = append(found, images.Find(manifest.New(map[string]any{"text": value.Text}))...)
					}
				}
			}
		}
	}
	return found
}
