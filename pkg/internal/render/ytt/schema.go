package ytt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"carvel.dev/ytt/pkg/schema"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/validations"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
	"github.com/k14s/starlark-go/starlark"
)

// describe exports a schema.
func describe(declared *datavalues.Schema, result *Result) (err error) {
	result.Schema, err = json.Marshal(plain(schema.NewOpenAPIDocument(declared.GetDocumentType()).AsDocument().AsInterface()))
	variables, isMap := declared.Source.Value.(*yamlmeta.Map)
	if err != nil || !isMap {
		return err
	}
	result.Notes = map[string]Note{}
	for _, variable := range variables.Items {
		var note Note
		for name, annotation := range template.NewAnnotations(variable) {
			var texts []string
			for _, argument := range annotation.Args {
				if text, isText := starlark.AsString(argument); isText {
					texts = append(texts, text)
				}
			}
			switch isText := len(texts) == len(annotation.Args); {
			case name == "lcm/optional" && len(annotation.Args) == 0:
				note.Optional = true
			case name == "lcm/default-warning" && isText && len(texts) == 1:
				note.DefaultWarning = texts[0]
			case name == "lcm/renamed-from" && isText && len(texts) > 0:
				note.RenamedFrom = texts
			case name == "schema/deprecated":
				note.Deprecated = cmp.Or(strings.Join(texts, " "), "a later version will drop it")
			case strings.HasPrefix(string(name), "lcm/"):
				return fmt.Errorf(`%s: @%s is none of @lcm/optional, @lcm/default-warning "TEXT" and @lcm/renamed-from "NAME"`,
					annotation.Position.AsCompactString(), name)
			}
		}
		result.Notes[fmt.Sprint(variable.Key)] = note
	}
	return nil
}

// check runs the validations of the data values.
func check(values *yamlmeta.Document, result *Result) error {
	if err := validations.ProcessAssertValidateAnns(values); err != nil {
		return err
	}
	checked, err := validations.Run(values, "validation")
	if err != nil {
		return err
	}
	for _, invalid := range checked.Invalidations {
		for _, violation := range invalid.Violations {
			message := fmt.Sprintf("must be %s (%s)", violation.Description, violation.RuleSource.AsCompactString())
			if violation.Results != "" {
				message += ": " + violation.Results
			}
			result.Invalid = append(result.Invalid, Invalid{Path: invalid.Path, Message: message})
		}
	}
	result.Values, err = json.Marshal(plain(values.AsInterface()))
	return err
}
