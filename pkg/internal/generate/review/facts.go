package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	lcmbom "github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// distributionFacts describes what a BOM says beside its providers.
func distributionFacts(bom *resolve.BOM) (facts, error) {
	found := facts{{subject: "provider"}: ""}
	for _, include := range bom.Signed {
		signers, err := bom.Fetcher.NameSigners(include.Signers)
		if err != nil {
			return nil, err
		}
		for _, signer := range signers {
			found[fact{"signer", signer + " for " + cmp.Or(source.Repository(include.Source), include.Source)}] = ""
		}
	}
	found.addValues("", bom.Values)
	for _, image := range bom.Images {
		found[fact{"image", image}] = ""
	}
	for image, pin := range bom.ImageDigests {
		found[fact{"image", image}] = pin
	}
	if len(bom.Requires) > 0 {
		found[fact{"requires", "lcm"}] = strings.Join(bom.Requires, ", ")
	}
	for _, release := range bom.Releases {
		state := "offered"
		if release.Default {
			state = "default"
		}
		title := release.Version
		if len(release.AppliesTo) > 0 {
			title += " for " + strings.Join(release.ControlPlanes(), ",")
		}
		found[fact{"kubernetes-release", title}] = state
		for name, given := range release.Values {
			found.addValues(" of "+name+" at "+title, given)
		}
	}
	return found, nil
}

// unshown starts the part of a description that is only compared.
const unshown = "\x00"

// addValues describes each value by its text, a long one by its size and hash, and a secret one as hidden.
func (f facts) addValues(suffix string, given lcmbom.Values) {
	for key, value := range resolve.Layer(given) {
		name := fact{"value", key + suffix}
		switch {
		case value == nil:
		case value.HoldsSecret():
			f[name] = message.Hidden + unshown + digest.FromString(value.Text).String()
		case len(value.Text) > 200 || strings.Contains(value.Text, "\n"):
			f[name] = fmt.Sprintf("%d bytes, %.19s", len(value.Text), digest.FromString(value.Text))
		default:
			f[name] = value.Text
		}
	}
}

// A description is what can be compared of one provider. It is empty for one that the BOM lacks.
type description struct {
	facts facts
	crds  map[string]*manifest.Object
}

const required, served, scope = "required", "served", "(its scope)"

func describe(ctx context.Context, g *generate.Generator, name string) (description, error) {
	provider := g.BOM.Get(name)
	if provider == nil {
		return description{}, nil
	}
	inspection, err := g.Inspector.Inspect(ctx, provider, nil)
	if err != nil {
		return description{}, err
	}
	if len(inspection.Faults) > 0 {
		return description{}, inspection.Faults[0].Err
	}
	d := description{facts: facts{}, crds: map[string]*manifest.Object{}}
	if err := errors.Join(d.facts.addBundle(inspection), d.facts.addPolicies(ctx, g, inspection.Bundle)); err != nil {
		return d, err
	}
	d.facts.addVariables(inspection)
	for _, image := range g.Inspector.ImagesIn(ctx, inspection, nil) {
		d.facts[fact{"image", image}] = ""
	}
	objects := slices.Concat(g.Inspector.OverlaidComponents(ctx, inspection, nil), inspection.Resources)
	for _, template := range inspection.Templates {
		objects = append(objects, template.Objects...)
		if template.Plan != "" {
			d.facts[fact{"plan", template.Plan}] = ""
		}
	}
	d.facts.addPowers(objects)
	for _, object := range objects {
		if object.GroupKind() == kinds.CRD {
			d.facts.addCRD(object)
			d.crds[object.GetName()] = object
		}
	}
	return d, nil
}

// addBundle adds what the entry and provider.yaml say, and the files whose effect depends on other bundles.
func (f facts) addBundle(inspection *render.Inspection) error {
	bundle := inspection.Bundle
	hash, err := inspection.Files.Hash()
	contract, _ := layout.Contract(inspection.Files, bundle.Version) // not every bundle has one
	maps.Copy(f, facts{
		{subject: "provider"}: "", {subject: "version"}: bundle.Version, {subject: "source"}: bundle.Source,
		{subject: "content"}: hash.String(), {subject: "contract"}: contract,
	})
	for name, versions := range bundle.Spec.Requires {
		f[fact{"requires", name}] = versions
	}
	if plan, _ := layout.ChoosePlan(inspection.Plans, bundle.Spec.DefaultPlan); plan.Name != "" {
		f[fact{"plan", "(the default)"}] = plan.Name
	}
	f.addValues("", bundle.Values)
	for pattern, given := range bundle.PlanValues.ByPattern() {
		f.addValues(" for the plans "+pattern, given)
	}
	for _, name := range slices.Concat(inspection.Files.Under(layout.ClusterOverlays), inspection.Files.Under(layout.ComponentsOverlays)) {
		data, _ := inspection.Files.Read(name) // the hash has read it
		f[fact{"overlay", name}] = fmt.Sprintf("%.19s", digest.FromBytes(data))
	}
	if len(bundle.Spec.AppliesTo)+len(bundle.Spec.ActivatedBy) > 0 {
		f[fact{"overlay", scope}] = fmt.Sprintf("appliesTo %s, activatedBy %s", bundle.Spec.AppliesTo, bundle.Spec.ActivatedBy)
	}
	return errors.Join(err, f.addTrust("", bundle.Request(), bundle),
		f.addTrust(" for the base", *cmp.Or(bundle.BaseRequest, &fetch.Request{}), bundle))
}

func (f facts) addTrust(suffix string, request fetch.Request, bundle *resolve.Bundle) error {
	if _, pin := source.Unpin(request.Source); request.Digest != "" || pin != "" {
		f[fact{"pin", strings.TrimSpace(suffix)}] = ""
	}
	signers, err := bundle.Fetcher.NameSigners(request.Signers)
	for _, signer := range signers {
		f[fact{"signer", signer + suffix}] = ""
	}
	return err
}

func (f facts) addPolicies(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle) error {
	policies, err := g.Policies(ctx, bundle)
	for _, policy := range policies {
		expressions, rest := policy.Rules()
		f[fact{"policy", policy.Name()}] = fmt.Sprintf("scope %.19s", digest.FromString(fmt.Sprint(rest, bundle.Spec.AppliesTo)))
		for _, expression := range expressions {
			f[fact{"policy", policy.Name() + ": " + expression}] = ""
		}
	}
	return err
}

func (f facts) addVariables(inspection *render.Inspection) {
	for _, variable := range values.Merge(inspection.Variables()) {
		f[fact{"variable", variable.Name}] = describeVariable(variable)
		rule := variable.Type
		if len(variable.Allowed) > 0 {
			rule += ", one of " + values.ListAllowed(variable.Allowed)
		}
		f[fact{"variable-rule", variable.Name}] = rule
		if variable.Deprecated != "" {
			f[fact{"deprecation", variable.Name}] = variable.Deprecated
		}
		if len(variable.RenamedFrom) > 0 {
			f[fact{"former-name", variable.Name}] = strings.Join(variable.RenamedFrom, ", ")
		}
	}
	for _, template := range inspection.Templates {
		for _, variable := range values.Merge(template.Variables) {
			if own := describeVariable(variable); own != f[fact{"variable", variable.Name}] {
				f[fact{"variable", fmt.Sprintf("%s in %s", variable.Name, template.File)}] = own
			}
		}
	}
}

func describeVariable(variable values.Variable) string {
	if variable.Required {
		return required
	}
	return "default " + cmp.Or(variable.Default, `""`)
}

func (f facts) addCRD(crd *manifest.Object) {
	f[fact{"crd", crd.GetName()}] = ""
	for _, version := range crd.Maps("spec", "versions") {
		state := "not served"
		if version["served"] == true {
			state = served
		}
		if version["storage"] == true {
			state += ", stored"
		}
		f[fact{"crd-version", fmt.Sprint(crd.GetName(), "/", version["name"])}] = state
	}
}
