package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/provider/manual"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// OnBase returns a bundle that sits on a release, with a schema in which to describe the release's variables. It has
// no schema if the release has one, or no variables.
func OnBase(described manual.Manual, spec bundle.Spec, hasSchema bool) (fileset.Set, error) {
	var provider bytes.Buffer
	encoder := yaml.NewEncoder(&provider)
	encoder.SetIndent(2)
	err := encoder.Encode(bundle.Provider{
		APIVersion: bundle.APIVersion, Kind: bundle.Kind, Metadata: bom.Metadata{Name: described.Name}, Spec: spec,
	})
	files := fileset.Set{bundle.ProviderFile: fileset.Bytes(provider.Bytes())}
	if schema := schemaOf(described); schema != "" && !hasSchema {
		files[layout.SchemaFile] = fileset.Bytes([]byte(schemaHeader + schema))
	}
	return files, err
}

const schemaHeader = `#! Describe each variable, and add examples and rules where they help:
#!
#!   #@schema/examples ("", "eu-west-1")
#!   #@schema/validation one_of=["small", "large"]
#!
#! The value after a key gives its type. The release's templates keep their own defaults; only ytt plans take these.

#@data/values-schema
---`

// schemaOf declares each variable under the first section that reads it.
func schemaOf(described manual.Manual) string {
	var out strings.Builder
	declared := map[string]bool{}
	for _, section := range described.Sections {
		heading := fmt.Sprintf("\n#! %s\n", strings.ReplaceAll(section.Title, "\n", " "))
		for _, variable := range section.Variables {
			if declared[variable.Name] {
				continue
			}
			declared[variable.Name] = true
			fmt.Fprintf(&out, "%s\n#@schema/desc %s\n", heading, strconv.Quote(variable.Description))
			fmt.Fprintf(&out, "%s: %s\n", yamldoc.Key(variable.Name), typedDefault(variable))
			heading = ""
		}
	}
	return out.String()
}

func typedDefault(variable values.Variable) string {
	if variable.Default == "true" || variable.Default == "false" {
		return variable.Default
	}
	literal, _ := values.Literal(variable.Type, variable.Default)
	return cmp.Or(literal, `""`)
}
