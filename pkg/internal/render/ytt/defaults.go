package ytt

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	yttcmd "carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/workspace"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
)

// defaults is what the files of a pass say of its data values, before any are given.
type defaults struct {
	schema *datavalues.Schema
	values *yamlmeta.Document
	// sources names the files that held them, and read all that were opened for them.
	sources, read  map[string]bool
	libraryValues  []*datavalues.Envelope
	librarySchemas []*datavalues.SchemaEnvelope
}

// loadDefaults evaluates the pass's schema and its #@data/values documents, unless an earlier job had the same files.
func (p *pass) loadDefaults() (*defaults, error) {
	hash := sha256.New()
	for _, file := range p.job.Files {
		fmt.Fprintln(hash, len(file.Name), file.Name, file.Mark, len(file.Data))
		hash.Write(file.Data)
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	if known := p.defaults[key]; known != nil {
		maps.Copy(p.read, known.read)
		return known, nil
	}
	d := &defaults{sources: map[string]bool{}}
	l := newLoader(p, datavalues.NewEmptyEnvelope(), d)
	schemas, err := extract(l, d, datavalues.AnnotationDataValuesSchema, datavalues.NewSchemaEnvelope)
	if err != nil {
		return nil, err
	}
	schema, librarySchemas, err := mergeSchemas(schemas)
	if err != nil {
		return nil, err
	}
	d.schema = schema
	overlays, err := extract(l, d, datavalues.AnnotationDataValues, datavalues.NewEnvelope)
	if err != nil {
		return nil, err
	}
	values, libraryValues, err := merger(true).Values(overlays, d.schema)
	if err != nil {
		return nil, err
	}
	d.values, d.libraryValues, d.librarySchemas, d.read = values.Doc, libraryValues, librarySchemas, maps.Clone(p.read)
	// What is for a private library remembers whether it was used.
	if len(d.libraryValues)+len(d.librarySchemas) == 0 {
		p.defaults[key] = d
	}
	return d, nil
}

// mergeSchemas returns the root's schema, and those for private libraries. Merging would build a lone schema a second time.
func mergeSchemas(schemas []*datavalues.SchemaEnvelope) (*datavalues.Schema, []*datavalues.SchemaEnvelope, error) {
	if len(schemas) == 1 && !schemas[0].IntendedForAnotherLibrary() {
		return schemas[0].Doc, nil, nil
	}
	return merger(true).Schemas(schemas)
}

// merger returns ytt's execution of no files, which merges and checks only the documents that it is handed.
func merger(skipValidation bool) *workspace.LibraryExecution {
	empty := workspace.NewRootLibrary(nil)
	return executions(skipValidation).New(workspace.LibraryExecutionContext{Current: empty, Root: empty})
}

// extract runs the files that have documents with an annotation, and returns those.
func extract[T any](l *loader, d *defaults, annotation template.AnnotationName, wrap func(*yamlmeta.Document) (T, error)) ([]T, error) {
	var found []T
	candidates := l.root.ListAccessibleFiles()
	workspace.SortFilesInLibrary(candidates)
	for _, candidate := range candidates {
		has, err := l.hasAnnotation(candidate.File, annotation)
		if err != nil {
			return nil, err
		}
		if !has {
			continue
		}
		d.sources[candidate.RelativePath()] = true
		_, output, err := l.run(workspace.LibraryExecutionContext{Current: candidate.Library, Root: l.root}, candidate.File)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", candidate.File.RelativePath(), err)
		}
		annotated, others, err := workspace.DocExtractor{DocSet: output}.Extract(annotation)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(others, func(other *yamlmeta.Document) bool { return !other.IsEmpty() }) {
			return nil, fmt.Errorf("%s has documents with @%s, and so can have no others", candidate.File.RelativePath(), annotation)
		}
		for _, document := range annotated {
			wrapped, err := wrap(document)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", candidate.File.RelativePath(), err)
			}
			found = append(found, wrapped)
		}
	}
	return found, nil
}

func (e *engine) hasAnnotation(file *files.File, annotation template.AnnotationName) (bool, error) {
	if file.Type() != files.TypeYAML || !file.IsTemplate() {
		return false, nil
	}
	if data, err := file.Bytes(); err != nil || !bytes.Contains(data, []byte(annotation)) {
		return false, err
	}
	compiled, err := e.program(file)
	if err != nil {
		return false, err
	}
	annotated, _, err := workspace.DocExtractor{DocSet: compiled.parsed}.Extract(annotation)
	return len(annotated) > 0, err
}

// with returns the data values with a plain YAML map of more on top, as the ytt CLI takes a --data-values-file. It works
// on a copy, so no job sees another's values.
func (d *defaults) with(given []byte, skipValidation bool) (*datavalues.Envelope, error) {
	flags := yttcmd.DataValuesFlags{FromFiles: []string{"values"}, ReadFilesFunc: func(string) ([]*files.File, error) {
		return load([]File{{Name: "given-values.yaml", Data: given}}, map[string]bool{}), nil
	}}
	overlays, _, err := flags.AsOverlays(false)
	if err != nil {
		return nil, err
	}
	typesAlone := &datavalues.Schema{Source: d.schema.Source, DocType: d.schema.DocType}
	values, _, err := merger(skipValidation).Values(append([]*datavalues.Envelope{{Doc: d.values.DeepCopy()}}, overlays...), typesAlone)
	return values, err
}
