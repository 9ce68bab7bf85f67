package bom_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
)

func compile(t *testing.T, file string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(file)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sameFields(t *testing.T, schema *jsonschema.Schema, goType reflect.Type) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	switch goType.Kind() {
	case reflect.Pointer:
		sameFields(t, schema, goType.Elem())
	case reflect.Slice:
		sameFields(t, schema.Items2020, goType.Elem())
	case reflect.Map:
		if values, hasSchema := schema.AdditionalProperties.(*jsonschema.Schema); hasSchema {
			sameFields(t, values, goType.Elem())
		}
	case reflect.Struct:
		var names []string
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if name != "-" {
				names = append(names, name)
			}
			if schema.Properties[name] != nil {
				sameFields(t, schema.Properties[name], field.Type)
			}
		}
		slices.Sort(names)
		if !slices.Equal(names, slices.Sorted(maps.Keys(schema.Properties))) || schema.AdditionalProperties != false {
			t.Errorf("%s must have exactly the fields %v", schema.Location, names)
		}
	}
}

func TestSchemasHaveTheFormatsFields(t *testing.T) {
	sameFields(t, compile(t, "bom.schema.json"), reflect.TypeFor[bom.BOM]())
	sameFields(t, compile(t, "provider.schema.json"), reflect.TypeFor[bundle.Provider]())
}

func TestSchemasAgreeWithTheParsers(t *testing.T) {
	const entry = "{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{source: a, "
	const provider = "{apiVersion: lcm/v1, kind: Provider, spec: {"
	documents := []string{
		entry + "name: addon-a, version: 1.0.0-rc.1+b}]}}",
		entry + "name: a, version: v1.0.0}]}}",
		entry + "name: addon-A, version: v1.0.0}]}}",
		entry + "name: addon-a, version: v1.0}]}}",
		entry + "name: addon-a}]}}",
		entry + "name: addon-a, version: v1.0.0, digest: 'sha256:a'}]}}",
		provider + "}}",
		provider + "base: {}}}",
		provider + "roles: {A: B}}}",
		provider + "roles: {A: None}}}",
		provider + "waivers: [{rule: a}]}}",
		provider + "kinds: {A: {generatedFields: [spec.key], derivedSecrets: [-config]}}}}",
		provider + "kinds: {A: {generatedFields: [key]}}}}",
		provider + "kinds: {A: {generatedFields: ['spec.keys[0]']}}}}",
		provider + "kinds: {A: {derivedSecrets: [config]}}}}",
		provider + "kinds: {A: {derivedSecret: [-config]}}}}",
		provider + "kinds: {A: {generatedFields: [spec.]}}}}",
		provider + "kinds: {A: {cloudConfig: {refuses: [ntp], ignores: [users], unless: spec.simulated}}}}}",
		provider + "kinds: {A: {cloudConfig: {refuses: [NTP]}}}}}",
		provider + "kinds: {A: {cloudConfig: {ignores: [disk_setup]}}}}}",
		provider + "kinds: {A: {cloudConfig: {unless: simulated}}}}}",
		provider + "sets: {A: [ntp]}}}",
		provider + "sets: {A: [time]}}}",
	}
	files, _ := filepath.Glob("../providers/*/provider.yaml")
	for _, file := range append(files, "builtin.yaml") {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, string(data))
	}
	for _, document := range documents {
		schema := compile(t, "provider.schema.json")
		_, parseErr := bundle.ParseProvider("test", []byte(document))
		if strings.Contains(document, "kind: BOM") {
			schema = compile(t, "bom.schema.json")
			_, parseErr = bom.Parse("test", []byte(document))
		}
		var value any
		if err := yaml.Unmarshal([]byte(document), &value); err != nil {
			t.Fatal(err)
		}
		if schemaErr := schema.Validate(value); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("%s\nschema: %v\nparser: %v", document, schemaErr, parseErr)
		}
	}
}
