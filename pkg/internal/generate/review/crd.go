package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

type schema = apiextensionsv1.JSONSchemaProps

// A narrowing collects what one version of a CRD no longer takes.
type narrowing struct {
	name    string
	changes []Change
}

// narrowings returns what a CRD has stopped taking, in the versions that both forms serve. before may be nil.
func narrowings(before, after *manifest.Object) (changes []Change) {
	if before == nil {
		return nil
	}
	old, current := decode[apiextensionsv1.CustomResourceDefinitionSpec](before.Object["spec"]),
		decode[apiextensionsv1.CustomResourceDefinitionSpec](after.Object["spec"])
	whole := narrowing{name: after.GetName()}
	whole.add(old.Scope != current.Scope, "", "scope", string(old.Scope), string(current.Scope))
	for _, was := range old.Versions {
		for _, is := range current.Versions {
			if was.Name == is.Name && was.Served && is.Served && was.Schema != nil && is.Schema != nil {
				n := narrowing{name: after.GetName() + "/" + is.Name}
				n.compare("", was.Schema.OpenAPIV3Schema, is.Schema.OpenAPIV3Schema)
				changes = append(changes, n.changes...)
			}
		}
	}
	return append(whole.changes, changes...)
}

func (n *narrowing) add(narrows bool, path, rule, from, to string) {
	if !narrows {
		return
	}
	change := Change{Subject: "crd-field", Name: n.name + " " + strings.TrimLeft(path+" "+rule, ". "), From: from, To: to, Risk: Breaking}
	change.Name = strings.TrimSpace(change.Name)
	switch {
	case rule == "":
		change.Change = dropped
	case from == "":
		change.Change = added
	default:
		change.Change = changed
	}
	n.changes = append(n.changes, change)
}

func (n *narrowing) compare(path string, was, is *schema) {
	if was == nil || is == nil {
		return
	}
	keepsUnknown := func(s *schema) bool { return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields }
	n.add(was.Type != is.Type && is.Type != "", path, "type", was.Type, is.Type)
	n.add(was.Format != is.Format && is.Format != "", path, "format", was.Format, is.Format)
	n.add(was.Pattern != is.Pattern && is.Pattern != "", path, "pattern", was.Pattern, is.Pattern)
	n.add(was.Nullable && !is.Nullable, path, "nullable", "true", "false")
	n.add(keepsUnknown(was) && !keepsUnknown(is), path, "keeps unknown fields", "true", "false")
	n.add(!was.ExclusiveMinimum && is.ExclusiveMinimum || !was.ExclusiveMaximum && is.ExclusiveMaximum, path, "exclusive bound", "", "true")
	n.add(show(was.XListType) != show(is.XListType) && is.XListType != nil && *is.XListType != "atomic",
		path, "list type", show(was.XListType), show(is.XListType))
	n.add(rawOf(was.Default) != rawOf(is.Default), path, "default", rawOf(was.Default), cmp.Or(rawOf(is.Default), "none"))
	bounds(n, path, "imum", was.Minimum, is.Minimum, was.Maximum, is.Maximum)
	bounds(n, path, "Length", was.MinLength, is.MinLength, was.MaxLength, is.MaxLength)
	bounds(n, path, "Items", was.MinItems, is.MinItems, was.MaxItems, is.MaxItems)
	bounds(n, path, "Properties", was.MinProperties, is.MinProperties, was.MaxProperties, is.MaxProperties)
	old, current := enumOf(was), enumOf(is)
	isLost := func(value string) bool { return !slices.Contains(current, value) }
	n.add(len(current) > 0 && (len(old) == 0 || slices.ContainsFunc(old, isLost)), path, "enum", joined(old), joined(current))
	for _, rule := range is.XValidations {
		isSame := func(other apiextensionsv1.ValidationRule) bool { return other.Rule == rule.Rule }
		n.add(!slices.ContainsFunc(was.XValidations, isSame), path, "rule", "", rule.Rule)
	}
	for _, name := range is.Required {
		n.add(!slices.Contains(was.Required, name) && is.Properties[name].Default == nil, path+"."+name, "required", "", "true")
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if property, has := is.Properties[name]; has {
			n.compare(path+"."+name, new(was.Properties[name]), &property)
		} else {
			n.add(!keepsUnknown(is), path+"."+name, "", "", "")
		}
	}
	if was.Items != nil && is.Items != nil {
		n.compare(path+"[]", was.Items.Schema, is.Items.Schema)
	}
	if was.AdditionalProperties != nil {
		n.add(is.AdditionalProperties == nil && !keepsUnknown(is), path+".*", "", "", "")
		if is.AdditionalProperties != nil {
			n.compare(path+".*", was.AdditionalProperties.Schema, is.AdditionalProperties.Schema)
		}
	}
}

func bounds[T int64 | float64](n *narrowing, path, suffix string, oldMin, newMin, oldMax, newMax *T) {
	n.add(newMin != nil && (oldMin == nil || *newMin > *oldMin), path, "min"+suffix, show(oldMin), show(newMin))
	n.add(newMax != nil && (oldMax == nil || *newMax < *oldMax), path, "max"+suffix, show(oldMax), show(newMax))
}

func show[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func rawOf(value *apiextensionsv1.JSON) string {
	if value == nil {
		return ""
	}
	return string(value.Raw)
}

func enumOf(s *schema) (values []string) {
	for _, value := range s.Enum {
		values = append(values, rawOf(&value))
	}
	return values
}
