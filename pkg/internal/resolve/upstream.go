package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// catalogue maps full names to addresses of releases. The user's clusterctl.yaml is not read.
func catalogue(ctx context.Context) (map[string]string, error) {
	reader := config.NewMemoryReader()
	if err := reader.Init(ctx, ""); err != nil {
		return nil, err
	}
	client, err := config.New(ctx, "", config.InjectReader(reader))
	if err != nil {
		return nil, err
	}
	providers, err := client.Providers().List()
	addresses := map[string]string{label.CertManagerName: config.CertManagerDefaultURL}
	for _, provider := range providers {
		addresses[provider.ManifestLabel()] = provider.URL()
	}
	return addresses, err
}

// FindUpstream returns the full name and the project of a provider in clusterctl's catalogue.
func FindUpstream(ctx context.Context, name string) (string, *release.Release, error) {
	addresses, err := catalogue(ctx)
	if err != nil {
		return "", nil, err
	}
	full, err := label.Choose(name, slices.Sorted(maps.Keys(addresses)), func() string {
		return fmt.Sprintf("%q is neither a folder nor a provider in clusterctl's catalogue", name)
	})
	if err != nil {
		return "", nil, err
	}
	project, err := release.Parse(addresses[full])
	return full, project, err
}

// upstreamName returns the name of the provider that a project releases, or "" unless there is just one.
func upstreamName(ctx context.Context, project string) string {
	addresses, _ := catalogue(ctx) // without the catalogue, the user is asked for the name
	var names []string
	for name, address := range addresses {
		if known, err := release.Parse(address); err == nil && strings.EqualFold(known.Project, project) {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// fromCatalogue points an entry whose source is NAME or NAME:VERSION at that release, by default the newest.
func fromCatalogue(ctx context.Context, fetcher *fetch.Fetcher, entry bom.Entry) (bom.Entry, error) {
	name, version, _ := strings.Cut(entry.Source, ":")
	name, project, err := FindUpstream(ctx, name)
	if err != nil {
		return entry, err
	}
	version = cmp.Or(version, entry.Version)
	if version == "" {
		tags, err := fetcher.ReleaseTags(ctx, project.Page("latest"))
		if err != nil {
			return entry, fmt.Errorf("%s: %w", name, err)
		}
		versions := label.Releases(tags)
		if len(versions) == 0 {
			return entry, fmt.Errorf("%s has only prereleases, or none; name one as NAME:VERSION", name)
		}
		version = versions[len(versions)-1].Original()
	}
	version = label.WithV(version)
	entry.Name, entry.Version, entry.Source = cmp.Or(entry.Name, name), version, project.Page(version)
	return entry, nil
}

// Identify returns an unpinned entry for a source or a name in the catalogue.
func Identify(ctx context.Context, fetcher *fetch.Fetcher, entry bom.Entry) (bom.Entry, error) {
	isBareName := source.IsPath(entry.Source) && !strings.ContainsAny(entry.Source, `/\`)
	if _, err := os.Stat(entry.Source); err != nil && isBareName {
		entry, err = fromCatalogue(ctx, fetcher, entry)
		if err != nil {
			return entry, err
		}
	}
	if tagged, pin := source.Unpin(entry.Source); pin != "" {
		entry.Source, entry.Digest = tagged, pin
	}
	bundle, err := OpenSource(ctx, fetcher, entry)
	if err != nil {
		return entry, err
	}
	return bundle.Entry, bundle.Identified()
}
