package ytt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"carvel.dev/ytt/pkg/filepos"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/workspace"
	"carvel.dev/ytt/pkg/yamlmeta"
	"carvel.dev/ytt/pkg/yttlibrary/overlay"
	"github.com/k14s/starlark-go/starlark"
)

// render runs the templates, and applies the overlays among their documents to the others and to the job's manifest.
func (p *pass) render(l *loader, base *defaults) ([]*yamlmeta.Document, error) {
	outputs, err := p.runFiles(l, base)
	if err == nil {
		err = base.checkUsed()
	}
	if err != nil {
		return nil, err
	}
	if p.job.Manifest != nil && p.replacement == nil {
		given, err := manifestDocuments(p.job.Manifest)
		if err != nil {
			return nil, err
		}
		outputs = slices.Insert(outputs, 0, given)
	}
	var targets []*yamlmeta.DocumentSet
	var overlays []*yamlmeta.Document
	for _, output := range outputs {
		plain := &yamlmeta.DocumentSet{}
		for _, document := range output.Items {
			if template.NewAnnotations(document).Has(overlay.AnnotationMatch) {
				overlays = append(overlays, document)
			} else if !document.IsEmpty() {
				plain.Items = append(plain.Items, document)
			}
		}
		if len(plain.Items) > 0 {
			targets = append(targets, plain)
		}
	}
	for _, document := range overlays {
		right := &yamlmeta.DocumentSet{Items: []*yamlmeta.Document{document}}
		if _, err := (overlay.Op{Left: targets, Right: right, Thread: &starlark.Thread{Name: "overlay"}}).Apply(); err != nil {
			return nil, err
		}
	}
	var rendered []*yamlmeta.Document
	for _, target := range targets {
		rendered = append(rendered, target.Items...)
	}
	return rendered, nil
}

// runFiles returns the documents of each template, in the order of the job's files. It also runs the libraries that
// none has loaded, as ytt does, since one may be there only to refuse values.
func (p *pass) runFiles(l *loader, base *defaults) ([]*yamlmeta.DocumentSet, error) {
	all := p.root.ListAccessibleFiles()
	workspace.SortFilesInLibrary(all)
	var outputs []*yamlmeta.DocumentSet
	for _, forOutput := range []bool{true, false} {
		for _, found := range all {
			file := found.File
			isUnloaded := file.IsLibrary() && file.Type() != files.TypeUnknown && !l.loaded[file]
			if base.sources[found.RelativePath()] || file.IsForOutput() != forOutput || !forOutput && !isUnloaded {
				continue
			}
			l.lacksOwnLibrary = false
			_, output, err := l.run(workspace.LibraryExecutionContext{Current: found.Library, Root: p.root}, file)
			// A bundle's passes share its lib/, and only those that load lcm's own library are given it.
			if err != nil && (forOutput || !l.lacksOwnLibrary) {
				return nil, err
			}
			if forOutput && output != nil {
				outputs = append(outputs, output)
			}
		}
	}
	return outputs, nil
}

// checkUsed refuses values or a schema for a private library that no template has evaluated.
func (d *defaults) checkUsed() (err error) {
	for _, values := range d.libraryValues {
		if !values.IsUsed() {
			err = errors.Join(err, fmt.Errorf("nothing uses the %s", values.Desc()))
		}
	}
	for _, declared := range d.librarySchemas {
		if !declared.IsUsed() {
			err = errors.Join(err, fmt.Errorf("nothing uses the %s", declared.Desc()))
		}
	}
	return err
}

// manifestDocuments makes a document of each object in a JSON list, which is much quicker than parsing them as YAML.
func manifestDocuments(list []byte) (*yamlmeta.DocumentSet, error) {
	var objects []map[string]any
	decoder := json.NewDecoder(bytes.NewReader(list))
	decoder.UseNumber()
	err := decoder.Decode(&objects)
	set := &yamlmeta.DocumentSet{}
	for _, object := range objects {
		// An object has no line, so errors name it.
		metadata, _ := object["metadata"].(map[string]any)
		position := filepos.NewUnknownPositionInFile(fmt.Sprint(object["kind"], "/", metadata["name"]))
		set.Items = append(set.Items, &yamlmeta.Document{Value: toTree(object, position), Position: position})
	}
	return set, err
}

// toTree converts JSON's values to ytt's, as its parser would give them.
func toTree(value any, position *filepos.Position) any {
	switch value := value.(type) {
	case map[string]any:
		tree := &yamlmeta.Map{Position: position}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			tree.Items = append(tree.Items, &yamlmeta.MapItem{Key: key, Value: toTree(value[key], position), Position: position})
		}
		return tree
	case []any:
		tree := &yamlmeta.Array{Position: position}
		for _, item := range value {
			tree.Items = append(tree.Items, &yamlmeta.ArrayItem{Value: toTree(item, position), Position: position})
		}
		return tree
	case json.Number:
		if whole, err := strconv.Atoi(value.String()); err == nil {
			return whole
		}
		number, _ := value.Float64() // it was a float before it was JSON
		return number
	}
	return value
}
