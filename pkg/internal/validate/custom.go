package validate

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// custom takes a custom resource through the steps of the API server's create, with the server's
// own code, in its order.
func (c *check) custom(ctx context.Context, v *Validator, crds kinds.Searcher) error {
	gvk := c.object.GroupVersionKind()
	search, err := crds(gvk.GroupKind())
	if err != nil {
		return err
	}
	definition := search.Definition
	c.definition, c.provider = definition, search.Provider
	c.metadata(definition == nil || definition.Namespaced, apivalidation.NameIsDNSSubdomain)
	if definition == nil {
		c.unknownKind(search)
		return nil
	}
	version := definition.Version(gvk.Version)
	if version == nil || !version.Served {
		var served []string
		for _, other := range definition.Versions {
			if other.Served {
				served = append(served, other.Name)
			}
		}
		problem := fmt.Sprintf("version %s is not served (served: %s)", gvk.Version, message.List(served))
		c.report(Error, RuleVersion, "apiVersion", problem).Nearest =
			slices.MaxFunc(append(served, ""), apiversion.CompareKubeAwareVersionStrings)
		return nil
	}
	schema, err := v.schemas.Get(version, func() (*compiled, error) { return compile(version) })
	if err != nil {
		return fmt.Errorf("the CRD of %s has an invalid schema: %w", gvk.GroupKind(), err)
	}
	content := c.stored.Object
	unknown := pruning.PruneWithOptions(content, schema.structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(content, schema.structural)
	malformed, embedded := objectmeta.CoerceWithOptions(nil, content, schema.structural, false,
		objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	c.unknownFields(append(unknown, embedded...), crds.Find)
	defaulting.Default(content, schema.structural)
	if version.HasStatus {
		delete(content, "status")
	}

	errs := schema.validate(ctx, content, version)
	// The server calls the mutating webhooks before it validates. They add nothing that fails, so they matter only to an object that does.
	if hook := webhooks()[gvk.GroupKind()]; hook != nil && len(errs) > 0 {
		addMissing(content, hook.defaulted(webhookContext(ctx), c.stored))
		defaulting.PruneNonNullableNullsWithoutDefaults(content, schema.structural)
		errs = schema.validate(ctx, content, version)
	}
	errs = slices.DeleteFunc(errs, c.outOfRange)
	if malformed != nil {
		errs = append(errs, malformed)
	}
	for _, err := range errs {
		if err.Type == field.ErrorTypeRequired {
			c.missing = append(c.missing, err.Field)
		}
	}
	c.reportAll(RuleSchema, errs)
	c.dropMistyped(errs)
	return nil
}

// validate returns the errors in a pruned and defaulted object.
func (s *compiled) validate(ctx context.Context, content map[string]any, version *kinds.Version) field.ErrorList {
	errs := slices.Concat(validation.ValidateCustomResource(nil, content, s.validator),
		objectmeta.Validate(nil, content, s.structural, false),
		listtype.ValidateListSetsAndMaps(nil, s.structural, content), checkReplicas(content, version.ReplicasPath))
	return append(errs, s.rules(ctx, content, len(errs) > 0)...)
}

// addMissing gives some content the fields that only another form of it has.
func addMissing(content, fuller any) {
	switch content := content.(type) {
	case map[string]any:
		fields, _ := fuller.(map[string]any)
		for name, value := range fields {
			if own := content[name]; own == nil || own == "" {
				content[name] = value
			} else {
				addMissing(own, value)
			}
		}
	case []any:
		if items, _ := fuller.([]any); len(items) == len(content) {
			for i, item := range items {
				addMissing(content[i], item)
			}
		}
	}
}

var rangeError = regexp.MustCompile(`^(Checked|M\w+ boundary|MultipleOf) value must be of type (\w+ with format \w+) in (.+)$`)

// outOfRange turns an error about a number too large for its format into a warning: Kubernetes 1.34
// stores such a number, and the linked, newer code refuses it.
func (c *check) outOfRange(err *field.Error) bool {
	match := rangeError.FindStringSubmatch(err.Detail)
	switch {
	case match == nil:
	case match[1] == "Checked":
		c.report(Warning, RuleSchema, match[3], "does not fit the type "+match[2]+"; newer API servers refuse it")
	default:
		problem := "its CRD has a bound that does not fit the type " + match[2] + "; newer API servers refuse any value"
		c.report(Warning, RuleSchema, match[3], problem)
	}
	return match != nil
}

// checkReplicas is the server's check of a kind with a scale subresource.
func checkReplicas(content map[string]any, jsonPath string) field.ErrorList {
	path := manifest.Path(strings.Split(strings.TrimPrefix(jsonPath, "."), "."))
	if replicas, ok := path.In(content).(int64); ok && (replicas < 0 || replicas > math.MaxInt32) {
		return field.ErrorList{field.Invalid(field.NewPath(path.String()), replicas, "should be a non-negative 32-bit integer")}
	}
	return nil
}

// dropMistyped clears the fields of a wrong type, which would hide the whole object from the webhooks.
func (c *check) dropMistyped(errs field.ErrorList) {
	for _, err := range errs {
		if path, found := resolve(c.stored.Object, err.Field); found && len(path) > 0 && err.Type == field.ErrorTypeTypeInvalid {
			path.Set(c.stored.Object, nil)
		}
	}
}

func (c *check) unknownFields(fieldPaths []string, find kinds.Finder) {
	slices.Sort(fieldPaths)
	const maxHints = 100
	for i, fieldPath := range fieldPaths {
		finding := c.report(Error, RuleUnknownField, fieldPath, "unknown field")
		if path, found := resolve(c.object.Object, fieldPath); found && len(path) > 0 && i < maxHints {
			parent, _ := find.Field(c.object.GroupVersionKind(), path[:len(path)-1]) // the kind was found before
			finding.Nearest = message.Nearest(path[len(path)-1], parent.Names())
		}
	}
}

func (c *check) unknownKind(search kinds.Search) {
	kind := c.object.GroupKind()
	c.unchecked = search.Unavailable
	if len(c.unchecked) > 0 {
		return
	}
	var sameGroup, groups []string
	for _, definition := range search.Seen {
		if definition.Group == kind.Group {
			sameGroup = append(sameGroup, definition.Kind)
		} else if definition.Kind == kind.Kind {
			groups = append(groups, definition.Group)
		}
	}
	problem := fmt.Sprintf("no CRD of the BOM's providers defines %s, so its fields were not checked", kind)
	if len(groups) > 0 {
		c.report(Warning, RuleUnknownKind, "apiVersion", problem).Nearest = groups[0]
		return
	}
	c.report(Warning, RuleUnknownKind, "kind", problem).Nearest = message.Nearest(kind.Kind, sameGroup)
}
