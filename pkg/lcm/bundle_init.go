package lcm

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/provider/scaffold"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// InitBundle writes a small, working infrastructure, bootstrap or overlay bundle to a new or empty folder, and
// returns the provider's name. The name defaults to the folder's, and the version to v0.1.0.
func (c *Client) InitBundle(dir, name, version string) (string, error) {
	name, err := bundleName(dir, name, label.Infrastructure)
	if err != nil {
		return "", err
	}
	files, err := scaffold.New(name, cmp.Or(version, "v0.1.0"))
	if err != nil {
		return "", err
	}
	return name, files.WriteTo(context.Background(), dir)
}

// bundleName returns the given name, or else the folder's, with a type if it has none.
func bundleName(dir, name string, kind label.Type) (string, error) {
	if name == "" {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		name = strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(filepath.Base(absolute)))
	}
	if label.TypeOf(name) == "" {
		name = string(kind) + "-" + name
	}
	return name, nil
}

// InitAddon is InitBundle for an overlay bundle that puts the objects of some manifests into each cluster.
func (c *Client) InitAddon(ctx context.Context, dir, name, version string, manifests ...File) (string, error) {
	name, err := bundleName(dir, name, label.Overlay)
	if err != nil {
		return "", err
	}
	var texts [][]byte
	isPrivate := false
	for _, manifest := range manifests {
		text, hasSecret, err := scaffold.AddonManifest(manifest.Name, manifest.Content)
		if err != nil {
			return "", err
		}
		texts, isPrivate = append(texts, text), isPrivate || hasSecret
	}
	files, err := scaffold.Addon(name, cmp.Or(version, "v0.1.0"), texts)
	if err == nil {
		err = files.WriteTo(ctx, dir)
	}
	if err == nil && isPrivate {
		err = os.Chmod(filepath.Join(dir, scaffold.AddonFile), 0o600)
	}
	return name, err
}

// InitBundleFrom writes a bundle that has a release as its pinned base, and a schema of that release's variables.
// The release's Source may also be NAME or NAME:VERSION from clusterctl's catalogue. It returns the provider's name.
func (c *Client) InitBundleFrom(ctx context.Context, dir string, release BundleSource) (string, error) {
	return withBOM(ctx, c, noInputs, func(call *call, g *generate.Generator) (string, error) {
		base, spec, err := resolve.OpenAsBase(ctx, call.fetcher, release.entry(), dir)
		if err != nil {
			return "", err
		}
		described, err := g.Manual(ctx, base)
		if err != nil {
			return "", err
		}
		hasSchema := base.Own.Has(layout.SchemaFile)
		files, err := scaffold.OnBase(described, spec, hasSchema)
		if err != nil {
			return "", err
		}
		if hasSchema {
			call.notify.Stepf("The base has a %s, which shows through; one of your own would replace it.", layout.SchemaFile)
		}
		return base.Name, files.WriteTo(ctx, dir)
	})
}
