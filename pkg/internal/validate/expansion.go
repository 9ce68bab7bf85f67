package validate

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate/topology"
)

// An expansion says how an object came from a ClusterClass.
type expansion struct {
	cluster, class *check
	// templates holds those of the class by name.
	templates map[string][]*check
	// partial says that external patches were left out, so that the objects are not yet what a cluster would get.
	partial bool
}

// expand makes the objects of a Cluster's topology, if the manifest has all that this takes and no error in it.
func (c *check) expand(ctx context.Context, cluster *clusterv1.Cluster, class *clusterv1.ClusterClass, from *check, x *index) {
	if c.hasError() || from.hasError() {
		return
	}
	request := topology.Request{Cluster: cluster, Class: class, Templates: map[clusterv1.ClusterClassTemplateReference]*manifest.Object{}}
	source := &expansion{cluster: c, class: from, templates: map[string][]*check{}}
	for _, ref := range topology.TemplateRefs(class) {
		kind := ref.GroupVersionKind()
		template := x.find(reference{group: kind.Group, kind: kind.Kind, name: ref.Name, namespace: class.Namespace})
		if template == nil || template.hasError() {
			return
		}
		if template.object.GetAPIVersion() != ref.APIVersion {
			c.report(Note, RuleTopology, "", fmt.Sprintf("the topology was not expanded, since the class takes %s as %s, "+
				"to which only a cluster can convert it", template.object, ref.APIVersion))
			return
		}
		request.Templates[ref], source.templates[ref.Name] = template.stored, append(source.templates[ref.Name], template)
		if ref == class.Spec.ControlPlane.TemplateRef {
			request.ContractLabels = template.contractLabels()
		}
	}
	level := Error
	if external := topology.ExternalPatches(class); len(external) > 0 {
		source.partial, level = true, Warning
		c.report(Note, RuleTopology, "", "these external patches run only on a cluster, and were left out: "+message.List(external))
	}
	objects, err := topology.Expand(ctx, request)
	if err != nil {
		from.reportPatch(level, c, class, err)
		return
	}
	c.expanded, c.expansion = objects, source
}

// excuseTemplates excuses what the templates of a ClusterClass lack.
func (c *check) excuseTemplates(x *index) {
	if c.object.GroupKind() != kinds.ClusterClass {
		return
	}
	for _, mention := range contract.Mentions(c.object) {
		template := x.find(reference{kind: mention.Kind.Kind, name: mention.Name, namespace: mention.Namespace})
		if template != nil {
			template.excuseMissing()
		}
	}
}

// excuseMissing makes a warning of each required field that one of a provider's own objects lacks. A class leaves such fields to
// its patches and to the provider's mutating webhook, which lcm cannot run.
func (c *check) excuseMissing() {
	if webhooks()[c.object.GroupKind()] != nil {
		return
	}
	for i, finding := range c.findings {
		if finding.Level == Error && finding.Rule == RuleSchema && slices.Contains(c.missing, finding.Field) {
			c.findings[i].Level, c.findings[i].Message = Warning, finding.Message+", unless the provider's webhook fills it in"
		}
	}
}

// contractLabels returns the contract labels of a template's CRD. Without any, the current API version is taken to follow the
// current contract, and every other version v1beta1.
func (c *check) contractLabels() map[string]string {
	if c.definition != nil && len(c.definition.Contracts) > 0 {
		return c.definition.Contracts
	}
	version, follows := c.object.GroupVersionKind().Version, "v1beta1"
	if version == clusterv1.GroupVersion.Version {
		follows = version
	}
	return map[string]string{kinds.CoreGroup + "/" + follows: version}
}

// reportPatch reports a failed expansion on the class, at the patch that the error names.
func (c *check) reportPatch(level string, cluster *check, class *clusterv1.ClusterClass, err error) {
	field, fix := "", "correct the class, or the topology that the Cluster asks of it"
	problem := fmt.Sprintf("%s would get no machines, since its topology fails: %v", cluster.object, err)
	for i, patch := range class.Spec.Patches {
		if !strings.Contains(err.Error(), "patch "+strconv.Quote(patch.Name)) {
			continue
		}
		field, fix = fmt.Sprintf("spec.patches[%d]", i), "give the template the field that the patch builds on, or correct the patch"
		if mayBeDefaulted(patch, err) {
			level, problem = Warning, problem+"; a provider's webhook may add that field to the template"
		}
	}
	c.report(level, RuleTopology, field, problem).Fix = fix
}

// mayBeDefaulted reports whether a patch failed on a field that its template may gain on a cluster. A provider's webhook can
// add any field, and the conversion of kubeadm's older API adds empty maps.
func mayBeDefaulted(patch clusterv1.ClusterClassPatch, err error) bool {
	return slices.ContainsFunc(patch.Definitions, func(definition clusterv1.PatchDefinition) bool {
		selector := definition.Selector
		return slices.ContainsFunc(definition.JSONPatches, func(change clusterv1.JSONPatch) bool {
			isFinal := strings.HasSuffix(selector.APIVersion, clusterv1.GroupVersion.Version) || strings.HasSuffix(change.Path, "/-")
			return strings.Contains(err.Error(), change.Path) && (!strings.HasPrefix(selector.Kind, "Kubeadm") || !isFinal)
		})
	})
}

// trace returns the place and the cause of a field of an object that was made from a class.
func (e *expansion) trace(object *manifest.Object, path manifest.Path) (place, why string) {
	if object.GroupKind() == kinds.Cluster {
		return e.cluster.locate(path)
	}
	value := path.In(object.Object)
	inTemplate := slices.Concat(manifest.Path{"spec", "template"}, path)
	for _, template := range e.templates[object.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]] {
		if value == nil || !strings.HasPrefix(template.object.GetKind(), object.GetKind()) {
			continue
		}
		for _, at := range []manifest.Path{path, inTemplate} {
			if reflect.DeepEqual(at.In(template.object.Object), value) {
				return template.locate(at)
			}
		}
	}
	// A patch has set the field. A variable is blamed if its value shows there.
	text := fmt.Sprint(value)
	for i, variable := range e.cluster.object.Maps("spec", "topology", "variables") {
		at := manifest.Path{"spec", "topology", "variables", strconv.Itoa(i), "value"}
		manifest.Walk(variable["value"], func(below manifest.Path, part any) {
			given, isText := part.(string)
			if why == "" && isText && (given == text || len(given) > 3 && strings.Contains(text, given)) {
				at := slices.Concat(at, below)
				place, why = e.cluster.locate(at)
				if why == "" {
					why = fmt.Sprint("topology variable ", variable["name"])
				}
			}
		})
	}
	return place, cmp.Or(why, e.class.object.String())
}

// judge returns the findings on an object of the expansion, as they count for the manifest.
func (e *expansion) judge(findings []Finding) (kept []Finding) {
	for _, finding := range findings {
		switch finding.Rule {
		case RuleBoot, RuleWiring, RuleNetwork, RulePolicy, RuleUpdate, RuleFeature:
		case RuleSchema, RuleUnknownField, RuleMetadata, RuleWebhook:
			if e.partial {
				continue
			}
			finding.Rule, finding.Message = RuleTopology, "the class would make this, and it would be refused: "+finding.Message
			finding.Fix = "correct the class's template or patch, or the variable behind it"
		default:
			continue // the templates have had these findings
		}
		if e.partial && finding.Level == Error {
			finding.Level, finding.Message = Warning, finding.Message+", unless an external patch changes it"
		}
		kept = append(kept, finding)
	}
	return kept
}
