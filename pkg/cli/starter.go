package cli

import (
	"bytes"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

const starterHeader = `# Values for lcm: pass this file with -f.
# Fill in each key that has no # before it. A key without a value counts as unset, so write "" for an empty one.
# The other keys show their defaults.
`

// starterFile writes variables as a file of values that sets nothing yet.
func starterFile(variables []lcm.Variable) []byte {
	const width = 120
	out := bytes.NewBufferString(starterHeader)
	for _, group := range groupVariables(variables) {
		fmt.Fprintf(out, "\n## %s\n", group.title)
		for _, variable := range group.variables {
			sentences, entry := explain(variable), yamldoc.Key(variable.Name)+":"
			literal, hasLiteral := values.Literal(variable.Type, variable.Default)
			// The BOM's value has already replaced a default that should not be kept.
			mustFillIn := variable.Required || variable.DefaultWarning != "" && variable.Source != values.FromBOM.String()
			isSet := variable.Source != "" && variable.Source != values.Default.String() && variable.Source != values.FromBOM.String()
			switch {
			// An empty key here would unset what an earlier file gives.
			case isSet:
				sentences, entry = append(sentences, "It is set by "+variable.Source+"."), "# "+entry
			case mustFillIn: // the key stays without a #
			case hasLiteral:
				entry = "# " + entry + " " + literal
			case variable.Default != "":
				sentences, entry = append(sentences, "Default: "+variable.Default), "# "+entry
			default:
				entry = "# " + entry
			}
			out.WriteString("\n")
			for _, sentence := range sentences {
				out.WriteString(wrap("# ", sentence, width))
			}
			out.WriteString(entry + "\n")
		}
	}
	return out.Bytes()
}
