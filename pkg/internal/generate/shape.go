package generate

import (
	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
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
	return shape.Apply(cluster.Objects, cluster.Traits()), nil
}
