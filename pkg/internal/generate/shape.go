package generate

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Shape returns a cluster's objects as they are to be written. Where the user keeps Secrets apart, it refuses a secret in any
// other object, in every mode of validation.
func (g *Generator) Shape(cluster Cluster, shape folder.Shape) ([]*manifest.Object, error) {
	var findings []validate.Finding
	if shape.GuardsSecrets() {
		for _, found := range render.Exposures(cluster.Objects, cluster.Request.Set.Used()) {
			finding := validate.Finding{
				Level: validate.Error, Rule: validate.RuleSecret, Object: found.Object.String(), Field: found.Path.String(),
				Message: "this holds a secret, which would be written in plain text",
				Fix:     "move it into a Secret, as an entry of NODE_FILES does; if it is no secret, skip this rule",
			}
			if found.Variable != "" {
				finding.Cause = "variable " + found.Variable
			}
			findings = append(findings, finding)
		}
	}
	if err := validate.NewReport(g.validator.Keep(findings), validate.On, g.Notify).Enforce(g.Notify); err != nil {
		return nil, err
	}
	if shape.Secrets == folder.Omit {
		g.keepAddons(cluster)
	}
	return shape.Apply(cluster.Objects, cluster.Traits()), nil
}

// keepAddons keeps the add-ons that hold no secret from being left out with the Secrets.
func (g *Generator) keepAddons(cluster Cluster) {
	isSecret := func(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret }
	for _, a := range cluster.Addons {
		if slices.ContainsFunc(a.Objects, isSecret) || len(render.Exposures(a.Objects, cluster.Request.Set.Used())) > 0 {
			g.Notify.Warnf("the add-on %s holds a secret, so all its objects are left out; supply the Secrets *-addon-%[1]s-part-* too",
				a.Name)
		} else {
			a.IntoConfigMaps(cluster.Objects)
		}
	}
}
