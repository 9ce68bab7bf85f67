package ytt

import (
	"errors"
	"fmt"
	"path"

	"carvel.dev/ytt/pkg/yamlmeta"
	"carvel.dev/ytt/pkg/yamltemplate"
	"github.com/k14s/starlark-go/syntax"
)

// parse returns the first syntax error among the templates and libraries.
func parse(inputs []File) error {
	for _, file := range inputs {
		var err error
		switch extension := path.Ext(file.Name); {
		case file.Mark == YAMLTemplate, file.Mark == Library && (extension == ".yaml" || extension == ".yml"):
			err = parseTemplate(file)
		case extension == ".star":
			err = parseStarlark(file.Name, string(file.Data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseTemplate(file File) error {
	documents, err := yamlmeta.NewDocumentSetFromBytes(file.Data, yamlmeta.DocSetOpts{AssociatedName: file.Name})
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	compiled, err := yamltemplate.NewTemplate(file.Name, yamltemplate.TemplateOpts{IgnoreUnknownComments: true}).Compile(documents)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	err = parseStarlark(file.Name, compiled.CodeAsString())
	mistake, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	// The position is in the generated code, which knows the line that it came from.
	place := file.Name
	for _, line := range compiled.Code()[:min(int(mistake.Pos.Line), len(compiled.Code()))] {
		if line.SourceLine != nil && line.SourceLine.Position.IsKnown() {
			place = line.SourceLine.Position.AsCompactString()
		}
	}
	return fmt.Errorf("%s: %s", place, mistake.Msg)
}

// parseStarlark returns the error with which the parser of ytt's dialect panics.
func parseStarlark(name, code string) (err error) {
	defer func() {
		if mistake, ok := recover().(error); ok {
			err = mistake
		}
	}()
	_, err = syntax.Parse(name, code, syntax.BlockScanner)
	return err
}
