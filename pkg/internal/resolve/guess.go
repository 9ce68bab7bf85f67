package resolve

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// guess returns the name and version that a source implies: NAME/VERSION, NAME:VERSION, or a
// release's project and tag. Each is "" where it is not valid.
func guess(ctx context.Context, from string, files fileset.Set) (name, version string) {
	switch source.Scheme(from) {
	case "":
		from, _ = filepath.Abs(from)
		from = filepath.ToSlash(from)
	case source.OCI:
		from, _, _ = strings.Cut(from, "@")
		from = strings.NewReplacer(":", "/", "_", "+").Replace(from)
	case source.HTTP, source.HTTPS:
		if found, err := release.Parse(from); err == nil {
			name = upstreamName(ctx, found.Project)
			if name == "" {
				name = conventionalName(found.Project, files)
			}
			from = path.Join(name, path.Base(found.Tag))
		}
	}
	name, version = path.Base(path.Dir(from)), path.Base(from)
	if _, err := label.ParseVersion(version); err != nil {
		return "", ""
	}
	if label.Check(name) != nil {
		name = ""
	}
	return name, version
}

// conventionalName names the provider of a project called ...-provider-NAME that has one components file.
func conventionalName(project string, files fileset.Set) string {
	_, short, conventional := strings.Cut(path.Base(project), "-provider-")
	var names []string
	for _, kind := range label.Types {
		if conventional && files.Has(kind.ComponentsFile()) {
			names = append(names, string(kind)+"-"+short)
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// baseVersion returns the version that a bundle's base states or implies. Without one it warns, and returns "".
func baseVersion(ctx context.Context, bundle *Bundle) (string, error) {
	request := *bundle.BaseRequest
	content, err := bundle.Fetcher.Open(ctx, request)
	if err != nil {
		return "", fmt.Errorf("base: %w", err)
	}
	files, err := content.Files()
	if err != nil {
		return "", fmt.Errorf("base: %w", err)
	}
	stated, _, err := readProviderFile(files, request.Source)
	if err != nil {
		return "", fmt.Errorf("base: %w", err)
	}
	_, implied := guess(ctx, request.Source, files)
	version := cmp.Or(stated.Spec.Version, content.Annotations[oci.VersionAnnotation], implied)
	if version == "" {
		bundle.Fetcher.Notify.Warnf("the base %s does not state its version, so the bundle's own is recorded; pass --version for another",
			request.Source)
	}
	return version, nil
}
