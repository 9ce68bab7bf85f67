package generate

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A releaseValues holds the texts that one release gives to a provider, by variable. The version is there with and without its v.
type releaseValues map[string]string

func valuesOf(release *bom.KubernetesRelease, provider *resolve.Provider) releaseValues {
	texts := releaseValues{"": strings.TrimPrefix(release.Version, "v")}
	for name, value := range resolve.Layer(release.Values[provider.Name]) {
		if value != nil {
			texts[name] = value.Text
		}
	}
	return texts
}

// rename returns the images of one release as they would be at another, if each value only stood in their names.
func (from releaseValues) rename(images []string, to releaseValues) (renamed []string) {
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(from), func(a, b string) int { return len(from[b]) - len(from[a]) }) {
		if from[name] != "" {
			pairs = append(pairs, from[name], to[name])
		}
	}
	replacer := strings.NewReplacer(pairs...)
	for _, image := range images {
		renamed = append(renamed, replacer.Replace(image))
	}
	return slices.Compact(slices.Sorted(slices.Values(renamed)))
}

// imagesAtReleases returns a provider's images at each of some releases. Rendering all its plans for each would take minutes.
// So it renders three of them, and names the others' images by analogy if that holds among the three.
func (g *Generator) imagesAtReleases(ctx context.Context, provider *resolve.Provider, given values.Sources, plan string,
	releases []*bom.KubernetesRelease,
) (all []string, _ error) {
	found := map[*bom.KubernetesRelease][]string{}
	render := func(some ...*bom.KubernetesRelease) (err error) {
		for i := 0; i < len(some) && err == nil; i++ {
			if _, isDone := found[some[i]]; !isDone {
				found[some[i]], err = g.Inspector.Images(ctx, provider, g.setFor(given, plan, some[i], provider))
				all = append(all, found[some[i]]...)
			}
		}
		return err
	}
	first, middle, last := releases[0], releases[len(releases)/2], releases[len(releases)-1]
	if err := render(first, middle, last); err != nil || len(found) == len(releases) {
		return all, err
	}
	model, ofLast := valuesOf(first, provider), valuesOf(last, provider)
	predict := func(release *bom.KubernetesRelease) []string {
		return model.rename(found[first], valuesOf(release, provider))
	}
	isRegular := slices.Equal(predict(middle), found[middle]) && slices.Equal(predict(last), found[last])
	tables := namedVersions(ctx, provider)
	for _, release := range releases {
		own := valuesOf(release, provider)
		// A value counts as tried only if the three differ in it, or if this release has the same.
		isTried := len(own) == len(model) && !slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(name string) bool {
			return own[name] != model[name] && (model[name] == "" || model[name] == ofLast[name])
		})
		if isRegular && isTried && !tables(own[""]) {
			all = append(all, predict(release)...)
		} else if err := render(release); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// namedVersions returns a test of whether a provider's ytt spells out a version or its minor, and so may treat it as no other.
func namedVersions(ctx context.Context, provider *resolve.Provider) func(version string) bool {
	bundle, _ := provider.Open(ctx) // it has been rendered
	files, _ := bundle.Files(ctx, resolve.Remote)
	var code []byte
	for _, name := range files.Names() {
		// lcm's own have no such tables, and name versions as examples.
		if layout.IsYtt(name) && name != layout.SchemaFile && (!bundle.IsBuiltin() || !bundle.Own.Has(name)) {
			data, _ := files.Read(name)
			code = append(code, data...)
		}
	}
	return func(version string) bool {
		parts := strings.SplitN(version, ".", 3)
		return bytes.Contains(code, []byte(parts[0]+"."+parts[1]))
	}
}
