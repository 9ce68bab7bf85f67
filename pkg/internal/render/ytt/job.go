// Package ytt runs ytt templates, in a bounded child process where the program allows it.
package ytt

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/cmd/ui"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/orderedmap"
	"carvel.dev/ytt/pkg/validations"
	"carvel.dev/ytt/pkg/version"
	"carvel.dev/ytt/pkg/yamlmeta"
	_ "carvel.dev/ytt/pkg/yttlibraryext" // @ytt:toml
)

// libraryVersion is what version.require_at_least sees. A test keeps it equal to go.mod's.
const libraryVersion = "0.52.0"

// A Mark says how ytt is to read a file. The empty one leaves that to the file's extension.
type Mark string

// The marks. All but Library are the file marks of the ytt CLI.
const (
	YAMLTemplate Mark = "yaml-template"
	YAMLPlain    Mark = "yaml-plain"
	TextTemplate Mark = "text-template"
	TextPlain    Mark = "text-plain"
	Starlark     Mark = "starlark"
	Data         Mark = "data"
	Library      Mark = "library"
)

// A File is one input. Templates can reach no others.
type File struct {
	Name string
	Data []byte
	Mark Mark
}

// An Operation is what a job asks for.
type Operation int

// The operations.
const (
	// Render evaluates the templates.
	Render Operation = iota
	// Check computes the data values, and runs their validations.
	Check
	// Describe is Check, and also exports the schema.
	Describe
	// Parse only checks the templates' syntax.
	Parse
)

// A Job is one pass.
type Job struct {
	Operation Operation
	Files     []File
	// Values is a plain YAML map of data values.
	Values         []byte
	SkipValidation bool

	// read gathers the names of the files that are opened.
	read map[string]bool
}

// A Result is a pass's outcome, with its content in JSON.
type Result struct {
	Documents []Document
	Schema    []byte
	Values    []byte
	Invalid   []Invalid
	// Read names the files that the templates opened.
	Read  []string
	Error string
}

// A Document is one rendered document, and the place of its template.
type Document struct {
	JSON  []byte
	Place string
}

// Invalid is a data value that fails its validation.
type Invalid struct {
	Path, Message string
}

// execute runs a job in this process. ytt keeps state in globals, so calls must not overlap.
func execute(job Job) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = Result{Error: fmt.Sprint(cause)}
		}
	}()
	version.Version, job.read = libraryVersion, map[string]bool{}
	var err error
	switch job.Operation {
	case Render:
		result.Documents, err = run(job, func(*template.Options) {})
	case Parse:
		err = parse(job.Files)
	default:
		err = inspect(job, &result)
	}
	if err != nil {
		return Result{Error: tidy(err.Error())}
	}
	result.Read = slices.Sorted(maps.Keys(job.read))
	return result
}

func evaluate(job Job, configure func(*template.Options)) (*yamlmeta.DocumentSet, error) {
	options := template.NewOptions()
	options.IgnoreUnknownComments = true
	options.DataValuesFlags.SkipValidation = job.SkipValidation
	if job.Values != nil {
		options.DataValuesFlags.FromFiles = []string{"values"}
		options.DataValuesFlags.ReadFilesFunc = func(string) ([]*files.File, error) {
			return load([]File{{Name: "given-values.yaml", Data: job.Values}}, job.read), nil
		}
	}
	configure(options)
	output := options.RunWithFiles(template.Input{Files: load(job.Files, job.read)}, ui.NewCustomWriterTTY(false, io.Discard, io.Discard))
	return output.DocSet, output.Err
}

func run(job Job, configure func(*template.Options)) ([]Document, error) {
	set, err := evaluate(job, configure)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, item := range set.Items {
		if item.IsEmpty() {
			continue
		}
		var document Document
		if item.Position != nil {
			document.Place = item.Position.AsCompactString()
		}
		if document.JSON, err = json.Marshal(plain(item.AsInterface())); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Place, err)
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func inspect(job Job, result *Result) error {
	if job.Operation == Describe {
		documents, err := run(job, func(options *template.Options) {
			options.DataValuesFlags.InspectSchema = true
			options.RegularFilesSourceOpts.OutputType.Types = []string{template.RegularFilesOutputTypeOpenAPI}
		})
		if err != nil {
			return err
		}
		result.Schema = documents[0].JSON
	}
	job.SkipValidation = true
	set, err := evaluate(job, func(options *template.Options) { options.DataValuesFlags.Inspect = true })
	if err != nil {
		return err
	}
	if err := validations.ProcessAssertValidateAnns(set.Items[0]); err != nil {
		return err
	}
	check, err := validations.Run(set.Items[0], "validation")
	if err != nil {
		return err
	}
	for _, invalid := range check.Invalidations {
		for _, violation := range invalid.Violations {
			message := fmt.Sprintf("must be %s (%s)", violation.Description, violation.RuleSource.AsCompactString())
			if violation.Results != "" {
				message += ": " + violation.Results
			}
			result.Invalid = append(result.Invalid, Invalid{Path: invalid.Path, Message: message})
		}
	}
	result.Values, err = json.Marshal(plain(set.Items[0].AsInterface()))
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

// plain converts ytt's ordered maps, whose keys may be numbers or booleans, to JSON's.
func plain(value any) any {
	switch value := value.(type) {
	case *orderedmap.Map:
		fields := make(map[string]any, value.Len())
		value.Iterate(func(key, item any) { fields[fmt.Sprint(key)] = plain(item) })
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return items
	}
	return value
}

var (
	goTrace = regexp.MustCompile(`(?s) \(backtrace: goroutine .*?\n\s*\)`)
	refusal = regexp.MustCompile(`(?s)- assert\.fail: fail: (.*?)\n\s+in \S+\n(?:.*?\n)??\s+(\S+:\d+) \|`)
)

// tidy drops the Go trace that ytt adds to some errors, and its blank lines. A template's own refusal
// is written for the user, so it needs no trace at all.
func tidy(message string) string {
	if match := refusal.FindStringSubmatch(message); match != nil {
		return match[1] + " (" + match[2] + ")"
	}
	return strings.ReplaceAll(strings.TrimSpace(goTrace.ReplaceAllString(message, "")), "\n\n", "\n")
}
