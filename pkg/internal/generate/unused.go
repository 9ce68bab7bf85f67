package generate

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A fileKey names one of a bundle's files.
type fileKey struct {
	bundle *resolve.Bundle
	name   string
}

// UnusedValues returns the values that nothing has asked for, less those that a shared file holds for other uses: for the
// providers' other plans and their components, or for another of the BOM's infrastructure providers.
func (g *Generator) UnusedValues(ctx context.Context, set *values.Set, providers ...*resolve.Provider) []values.Value {
	unused := set.Unused()
	for _, other := range g.BOM.OfType(label.Infrastructure) {
		if len(unused) > 0 && !slices.Contains(providers, other) {
			prefix := strings.ToUpper(label.Short(other.Name)) + "_"
			unused = withoutShared(unused, func(key string) bool { return strings.HasPrefix(key, prefix) })
		}
	}
	for _, provider := range slices.Concat(providers, g.BOM.Defaults()) {
		if !slices.ContainsFunc(unused, values.Value.IsFromFile) {
			break
		}
		// This is worth no request, so a default provider counts only if it is at hand.
		if slices.Contains(providers, provider) || provider.IsCached(ctx) {
			unused = g.unnamedBy(ctx, provider, unused)
		}
	}
	return unused
}

// unnamedBy drops the values from files that one of a provider's templates, or its schema, names.
func (g *Generator) unnamedBy(ctx context.Context, provider *resolve.Provider, unused []values.Value) []values.Value {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return unused
	}
	files, err := bundle.Files(ctx, resolve.Cached)
	if err != nil {
		files = bundle.Own
	}
	names := slices.DeleteFunc(files.Names(), func(name string) bool { return strings.Contains(name, "/") || !layout.IsRead(name) })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(files[a].Size, files[b].Size) })
	for _, name := range names {
		if !slices.ContainsFunc(unused, values.Value.IsFromFile) {
			break
		}
		named, _ := g.variableNames.Get(fileKey{bundle, name}, func() (map[string]bool, error) {
			data, err := files.Read(name) // a file that cannot be read names nothing
			return variableNames(name, data), err
		})
		unused = withoutShared(unused, func(key string) bool { return named[key] })
	}
	return unused
}

var slotName = regexp.MustCompile(`\$\{\s*(\w+)`)

func variableNames(file string, data []byte) map[string]bool {
	names := map[string]bool{}
	if file == layout.SchemaFile {
		for _, key := range layout.SchemaKeys(data) {
			names[strings.ToUpper(key)] = true
		}
	}
	for _, match := range slotName.FindAllSubmatch(data, -1) {
		names[strings.ToUpper(string(match[1]))] = true
	}
	return names
}

func withoutShared(unused []values.Value, isShared func(key string) bool) []values.Value {
	return slices.DeleteFunc(unused, func(value values.Value) bool { return value.IsFromFile() && isShared(strings.ToUpper(value.Key)) })
}
