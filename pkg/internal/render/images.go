package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Images returns the container images that a provider names, before any is renamed.
func (r *Renderer) Images(ctx context.Context, provider *resolve.Provider, set *values.Set) ([]string, error) {
	survey, given, err := r.surveyWith(ctx, provider, set)
	if err != nil {
		return nil, err
	}
	if len(survey.Faults) > 0 {
		return nil, survey.Faults[0].Err
	}
	objects := r.overlaidComponents(ctx, survey, given)
	unrendered := []string{layout.ClusterOverlays}
	variables := survey.OverlayVariables
	for _, template := range survey.Templates {
		if objects = append(objects, template.Objects...); template.Err != nil {
			r.Notify.Warnf("%s", unrenderedWarning(provider.Name, template))
		}
		// Other values take other branches.
		if template.IsYtt {
			unrendered, variables = append(unrendered, template.File, layout.LibDir), append(variables, template.Variables...)
		}
	}
	var found []string
	for _, object := range objects {
		found = append(found, images.Find(object)...)
	}
	// Overlays run on clusters that only their users have, so their text and values must tell.
	if len(survey.Files.Under(layout.ClusterOverlays)) > 0 {
		unrendered = append(unrendered, layout.LibDir)
	}
	slices.Sort(unrendered)
	for _, dir := range slices.Compact(unrendered) {
		for _, name := range survey.Files.Under(dir) {
			source, _ := survey.Files.Text(name) // a file that is not text names no image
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
	slices.Sort(found)
	return slices.Compact(found), nil
}

// surveyWith is Survey with the environment too. Only a first survey tells which variables to ask that for.
func (r *Renderer) surveyWith(ctx context.Context, provider *resolve.Provider, set *values.Set) (*Survey, values.Layer, error) {
	given := set.All()
	survey, err := r.Survey(ctx, provider, given)
	if err != nil {
		return nil, nil, err
	}
	variables, again := slices.Concat(survey.ComponentVariables, survey.OverlayVariables), false
	for _, template := range survey.Templates {
		variables = append(variables, template.Variables...)
	}
	for _, variable := range variables {
		if value := set.FromEnvironment(variable.Name); value != nil {
			given[strings.ToUpper(variable.Name)], again = value, true
		}
	}
	if again {
		survey, err = r.Survey(ctx, provider, given)
	}
	return survey, given, err
}

func unrenderedWarning(provider string, template Template) string {
	var missing []string
	for _, variable := range template.Variables {
		if variable.Required && variable.Source == "" {
			missing = append(missing, variable.Name)
		}
	}
	why := "it needs " + message.List(missing)
	if len(missing) == 0 {
		why, _, _ = strings.Cut(template.Err.Error(), "\n")
	}
	return fmt.Sprintf("of plan %s of %s, only the images that it spells out are listed: %s", template.Plan, provider, why)
}

// overlaidComponents returns a provider's components as an installation would have them.
func (r *Renderer) overlaidComponents(ctx context.Context, survey *Survey, given values.Layer) []*manifest.Object {
	provider := survey.Bundle.Provider
	if overlays, err := r.componentOverlays(ctx, []*resolve.Bundle{survey.Bundle}, resolve.Remote); survey.ComponentsFile == "" || err == nil && len(overlays) == 0 {
		return survey.Components
	}
	components, err := r.Components(ctx, Selection{Providers: append(Defaults(r.Catalog), provider), Set: values.New(given, nil, nil, r.Notify), Sketch: true})
	if err != nil {
		r.Notify.Warnf("listing the images of %s without their component overlays: %v", provider.Name, err)
		return survey.Components
	}
	return components[slices.IndexFunc(components, func(component *Component) bool { return component.Bundle.Provider == provider })].Objects
}

func (r *Renderer) renameImages(objects []*manifest.Object) {
	if r.RenameImage == nil {
		return
	}
	for _, object := range objects {
		images.Rename(object, r.RenameImage)
	}
}
