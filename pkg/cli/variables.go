package cli

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// starterFormat is the -o that prints a file of values to fill in.
const starterFormat = "values"

func listingOnly(format string) error {
	return usagef("a manifest is YAML; -o %s goes with --list-variables", format)
}

func listVariablesFlags(cmd *cobra.Command, list *bool, output *string) {
	cmd.Flags().BoolVar(list, "list-variables", false, "list the variables instead; with -o values, as a file to fill in")
	outputFlag(cmd, output, starterFormat)
}

// A variableGroup is the variables under one heading.
type variableGroup struct {
	title     string
	variables []lcm.Variable
}

// groupVariables puts what a user must decide first, and the features apart.
func groupVariables(variables []lcm.Variable) []variableGroup {
	var required, toReplace, optional, features []lcm.Variable
	for _, variable := range variables {
		switch {
		case variable.Required:
			required = append(required, variable)
		case variable.DefaultWarning != "":
			toReplace = append(toReplace, variable)
		case variable.Feature:
			features = append(features, variable)
		default:
			optional = append(optional, variable)
		}
	}
	groups := []variableGroup{{"Required", required}, {"Replace these defaults", toReplace}, {"Optional", optional}, {"Features", features}}
	return slices.DeleteFunc(groups, func(group variableGroup) bool { return len(group.variables) == 0 })
}

func showVariables(cmd *cobra.Command, format string, variables []lcm.Variable, err error) error {
	switch width := outputWidth(); {
	case err != nil:
		return err
	case format == starterFormat:
		return write(cmd, starterFile(variables), nil)
	case format == "table" && width > 0:
		return write(cmd, variableList(variables, width), nil)
	}
	// A pipe gets one row for each variable.
	return show(cmd, format, variables, func(row func(...string)) {
		row("NAME", "TYPE", "DEFAULT", "SOURCE", "DESCRIPTION")
		for _, group := range groupVariables(variables) {
			for _, variable := range group.variables {
				fallback := cmp.Or(variable.Default, `""`)
				if variable.Required {
					fallback = "(required)"
				}
				row(variable.Name, variable.Type, fallback, cmp.Or(variable.Source, "missing"), strings.Join(explain(variable), " "))
			}
		}
	})
}

// outputWidth returns COLUMNS, else the width of the terminal, else 0.
func outputWidth() int {
	const narrowest = 20
	width, err := strconv.Atoi(os.Getenv("COLUMNS"))
	if err != nil || width <= 0 {
		width, _, err = term.GetSize(int(os.Stdout.Fd()))
		if err != nil {
			return 0
		}
	}
	// A terminal may not know its size.
	return max(cmp.Or(width, 80), narrowest)
}

// explain returns the sentences that describe a variable.
func explain(variable lcm.Variable) (sentences []string) {
	if variable.Description != "" {
		sentences = append(sentences, variable.Description)
	}
	if variable.Allowed != "" {
		sentences = append(sentences, "One of: "+variable.Allowed+".")
	}
	if variable.Deprecated != "" {
		sentences = append(sentences, "Deprecated: "+strings.TrimSuffix(variable.Deprecated, ".")+".")
	}
	if variable.RenamedFrom != "" {
		sentences = append(sentences, "It was called "+variable.RenamedFrom+".")
	}
	if variable.DefaultWarning != "" && !variable.Required {
		sentences = append(sentences, "Do not keep the default: "+variable.DefaultWarning+".")
	}
	if variable.Example != "" {
		sentences = append(sentences, "Example: "+variable.Example)
	}
	return sentences
}

// variableList writes each variable as a paragraph that fits a width.
func variableList(variables []lcm.Variable, width int) []byte {
	var out bytes.Buffer
	for _, group := range groupVariables(variables) {
		if out.Len() > 0 {
			out.WriteString("\n")
		}
		out.WriteString(wrap("", group.title+":", width))
		for _, variable := range group.variables {
			facts := []string{variable.Type}
			if !variable.Required && (variable.Default != "" || variable.Type == "string") {
				facts = append(facts, "default "+cmp.Or(variable.Default, `""`))
			}
			if variable.Source != "" && variable.Source != values.Default.String() {
				facts = append(facts, "set by "+variable.Source)
			}
			out.WriteString(wrap("  ", variable.Name+" ("+strings.Join(facts, ", ")+")", width))
			for _, sentence := range explain(variable) {
				out.WriteString(wrap("      ", sentence, width))
			}
		}
	}
	return out.Bytes()
}

// wrap returns text as lines that start with a prefix, and cuts a word that no line can hold.
func wrap(prefix, text string, width int) string {
	var out strings.Builder
	room := width - len(prefix)
	oneLine := strings.Join(strings.Fields(message.Printable(text)), " ")
	for line := range strings.SplitSeq(wordwrap.WrapString(oneLine, uint(room)), "\n") {
		for piece := range slices.Chunk([]rune(line), room) {
			out.WriteString(prefix + string(piece) + "\n")
		}
	}
	return out.String()
}
