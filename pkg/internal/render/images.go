package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Images returns the container images that a provider names, before any is renamed.
func (r *Inspector) Images(ctx context.Context, provider *resolve.Provider, set *values.Set) ([]string, error) {
	inspection, given, err := r.inspectWith(ctx, provider, set)
	if err != nil {
		return nil, err
	}
	if len(inspection.Faults) > 0 {
		return nil, inspection.Faults[0].Err
	}
	for _, template := range inspection.Templates {
		if template.Err != nil {
			r.notify.Warnf("%s", unrenderedWarning(provider.Name, template))
		}
	}
	return r.ImagesIn(ctx, inspection, given), nil
}

// ImagesIn returns the images of a bundle that was inspected with some values.
func (r *Inspector) ImagesIn(ctx context.Context, inspection *Inspection, given values.Layer) []string {
	objects := slices.Concat(r.OverlaidComponents(ctx, inspection, given), inspection.Resources)
	unrendered := []string{layout.ClusterOverlays, layout.ResourcesDir}
	if inspection.ComponentsFile == "" {
		unrendered = append(unrendered, layout.ComponentsOverlays)
	}
	variables := inspection.OverlayVariables
	for _, template := range inspection.Templates {
		objects = append(objects, template.Objects...)
		// Other values may take other branches, so a ytt plan's text is searched too.
		if template.IsYtt {
			unrendered = append(unrendered, template.File, layout.LibDir)
			variables = append(variables, template.Variables...)
		}
	}
	var found []string
	for _, object := range objects {
		found = append(found, images.Find(object)...)
	}
	// Overlays run on clusters that only their users have, so their text and values must tell.
	if len(inspection.Files.Under(layout.ClusterOverlays)) > 0 || layout.HasResources(inspection.Files) {
		unrendered = append(unrendered, layout.LibDir)
	}
	slices.Sort(unrendered)
	for _, dir := range slices.Compact(unrendered) {
		for _, name := range inspection.Files.Under(dir) {
			source, _ := inspection.Files.Text(name) // a file that is not text names no image
			found = append(found, images.FindInTemplate(string(source))...)
		}
	}
	for _, variable := range variables {
		if value := given[variable.Name]; value != nil {
			variable.Default = value.Text
		}
		if images.IsQualified(variable.Default) {
			found = append(found, variable.Default)
		}
	}
	for name, value := range given {
		for i := range found {
			found[i] = strings.ReplaceAll(found[i], standIn(name), "${"+value.Key+"}")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// standIn returns what takes the place of a secret. It passes for base64, and for a part of an image's name.
func standIn(name string) string { return "secret" + digest.FromString(name).Encoded()[:10] }

// withoutSecrets returns values with stand-ins. The name of an image is printed and sent to its registry, and
// a template may put any part of any value there.
func withoutSecrets(given values.Layer) values.Layer {
	replaced := values.Layer{}
	for name, value := range given {
		if value == nil {
			continue
		}
		replaced[name] = new(*value)
		for _, secret := range value.Secrets() {
			replaced[name].Text = strings.ReplaceAll(replaced[name].Text, secret, standIn(name))
		}
	}
	return replaced
}

// inspectWith is Inspect with the environment too. Only a first inspection tells which variables to ask that for.
func (r *Inspector) inspectWith(ctx context.Context, provider *resolve.Provider, set *values.Set) (*Inspection, values.Layer, error) {
	given := withoutSecrets(set.All())
	inspection, err := r.Inspect(ctx, provider, given)
	if err != nil {
		return nil, nil, err
	}
	again := false
	for _, variable := range inspection.Variables() {
		if value := set.FromEnvironment(variable.Name); value != nil {
			given = withoutSecrets(values.Layer{strings.ToUpper(variable.Name): value}).Over(given)
			again = true
		}
	}
	if again {
		inspection, err = r.Inspect(ctx, provider, given)
	}
	return inspection, given, err
}

func unrenderedWarning(provider string, template Template) string {
	why, _, _ := strings.Cut(message.ForCommandLine(template.Err), "\n")
	if missing, ok := errors.AsType[*values.MissingError](template.Err); ok {
		why = "it needs " + message.List(missing.Names())
	}
	return fmt.Sprintf("of plan %s of %s, only the container images that it spells out are listed: %s", template.Plan, provider, why)
}

// OverlaidComponents returns a provider's components as an installation would have them.
func (r *Inspector) OverlaidComponents(ctx context.Context, inspection *Inspection, given values.Layer) []*manifest.Object {
	provider := inspection.Bundle.Provider
	overlays, err := r.sources.componentOverlays(ctx, []*resolve.Bundle{inspection.Bundle}, resolve.Remote)
	if inspection.ComponentsFile == "" || err == nil && len(overlays) == 0 {
		return inspection.Components
	}
	components, err := r.components.Render(ctx, component.Selection{
		Providers: append(r.bom.Defaults(), provider), Set: values.New(given, nil, nil, r.notify), Placeholders: true,
	})
	if err != nil {
		r.notify.Warnf("%s is read without its component overlays: %s", provider.Name, message.ForCommandLine(err))
		return inspection.Components
	}
	at := slices.IndexFunc(components, func(c *component.Component) bool { return c.Bundle.Provider == provider })
	return components[at].Objects
}
