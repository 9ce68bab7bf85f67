package ytt

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	yttcmd "carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/cmd/ui"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/schema"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/validations"
	"carvel.dev/ytt/pkg/version"
	"carvel.dev/ytt/pkg/workspace"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
	"github.com/k14s/starlark-go/starlark"
)

// execute runs a job in this process. ytt keeps state in globals, so calls must not overlap.
func execute(job Job) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = Result{Error: fmt.Sprint(cause)}
		}
	}()
	version.Version, job.read = libraryVersion, map[string]bool{}
	var err error
	if job.Operation == Parse {
		err = parse(job.Files)
	} else {
		err = evaluate(job, &result)
	}
	if err != nil {
		return Result{Error: tidy(err.Error())}
	}
	result.Read = slices.Sorted(maps.Keys(job.read))
	return result
}

func evaluate(job Job, result *Result) error {
	root := workspace.NewRootLibrary(load(job.Files, job.read))
	execution := workspace.NewLibraryExecutionFactory(
		ui.NewCustomWriterTTY(false, io.Discard, io.Discard), workspace.TemplateLoaderOpts{IgnoreUnknownComments: true},
		job.SkipValidation || job.Operation != Render,
	).New(workspace.LibraryExecutionContext{Current: root, Root: root})
	declared, librarySchemas, err := execution.Schemas(nil)
	if err == nil && job.Operation == Describe {
		err = describe(declared, result)
	}
	if err != nil {
		return err
	}
	given, err := givenValues(job.Values)
	if err != nil {
		return err
	}
	values, libraryValues, err := execution.Values(given, declared)
	if err != nil {
		return err
	}
	if job.Operation != Render {
		return check(values.Doc, result)
	}
	output, err := execution.Eval(values, libraryValues, librarySchemas)
	if err == nil {
		result.Documents, err = documents(output.DocSet)
	}
	return err
}

// givenValues reads a map of values as the ytt CLI reads a --data-values-file.
func givenValues(text []byte) ([]*datavalues.Envelope, error) {
	if text == nil {
		return nil, nil
	}
	flags := yttcmd.DataValuesFlags{FromFiles: []string{"values"}, ReadFilesFunc: func(string) ([]*files.File, error) {
		return load([]File{{Name: "given-values.yaml", Data: text}}, map[string]bool{}), nil
	}}
	given, _, err := flags.AsOverlays(false)
	return given, err
}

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
			switch {
			case name == "lcm/optional" && len(annotation.Args) == 0:
				note.Optional = true
			case name == "lcm/default-warning" && len(annotation.Args) == 1 && annotation.Args[0].Type() == "string":
				note.DefaultWarning, _ = starlark.AsString(annotation.Args[0])
			case strings.HasPrefix(string(name), "lcm/"):
				return fmt.Errorf(`%s: @%s is neither @lcm/optional nor @lcm/default-warning "TEXT"`, annotation.Position.AsCompactString(), name)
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

// A watchedSource notes that ytt has asked for its content.
type watchedSource struct {
	files.BytesSource
	name string
	read map[string]bool
}

func (s watchedSource) Bytes() ([]byte, error) {
	s.read[s.name] = true
	return s.BytesSource.Bytes()
}

func load(inputs []File, read map[string]bool) []*files.File {
	loaded := make([]*files.File, len(inputs))
	for i, input := range inputs {
		file := files.MustNewFileFromSource(watchedSource{files.NewBytesSource(input.Name, input.Data), input.Name, read})
		kind, marked := map[Mark]files.Type{
			YAMLTemplate: files.TypeYAML, YAMLPlain: files.TypeYAML, TextTemplate: files.TypeText, TextPlain: files.TypeText,
			Starlark: files.TypeStarlark, Data: files.TypeUnknown,
		}[input.Mark]
		if marked {
			file.MarkType(kind)
			file.MarkTemplate(input.Mark == YAMLTemplate || input.Mark == TextTemplate)
		}
		if input.Mark == YAMLPlain {
			file.MarkForOutput(true)
		}
		if input.Mark == Library {
			file.MarkForOutput(false)
		}
		loaded[i] = file
	}
	return files.NewSortedFiles(loaded)
}
