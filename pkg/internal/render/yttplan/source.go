// Package yttplan prepares and runs one ytt pass: a plan, or a set of overlays, with its schema and values.
package yttplan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

var (
	libReference = regexp.MustCompile(`\b(load|data\.read)\(\s*["']/?lib/([^"']+)["']`)
	overlayLine  = regexp.MustCompile(`(?m)^\s*#@overlay/`)
	manifestLine = regexp.MustCompile(`(?m)^\{?apiVersion:`)
	schemaLine   = regexp.MustCompile(`(?m)^#@data/values-schema`)
)

// A Source is the files of a pass. It is safe for concurrent use.
type Source struct {
	// Name says whose pass it is, in messages.
	Name string
	// Partial says that the schema also serves other passes, so only the variables that these files
	// mention can be required.
	Partial bool
	// IsBuiltin says that all the files are part of lcm itself.
	IsBuiltin bool

	files     []ytt.File
	hasSchema bool
	// reached returns the templates, apart from the schema, and the files that they name. words returns all words in those.
	reached func() []ytt.File
	words   func() map[string]bool

	incomplete, loadsLibrary func() bool
	// read holds the names of the files that a run has opened.
	read sync.Map

	once   sync.Once
	schema *schema
	err    error
}

func newSource(name string) *Source {
	s := &Source{Name: name}
	s.reached = sync.OnceValue(s.findReached)
	s.words = sync.OnceValue(s.findWords)
	s.incomplete = sync.OnceValue(s.findIncomplete)
	s.loadsLibrary = sync.OnceValue(func() bool { return s.Mentions("@lcm:nodes.star", "@lcm:objects.star") })
	return s
}

func (s *Source) newJob(operation ytt.Operation) ytt.Job {
	return ytt.Job{Name: s.Name, Operation: operation, Files: s.files, IsBuiltin: s.IsBuiltin}
}

// IsWithin reports whether every file of the pass is among files.
func (s *Source) IsWithin(files fileset.Set) bool {
	return !slices.ContainsFunc(s.files, func(file ytt.File) bool { return !files.Has(file.Name) })
}

// FromSchema returns the pass of a bundle's schema alone, which only judges values. It is nil without one.
func FromSchema(name string, files fileset.Set) (*Source, error) {
	if !files.Has(layout.SchemaFile) {
		return nil, nil
	}
	return fromFiles(name, files, append([]string{layout.SchemaFile}, files.Under(layout.LibDir)...))
}

// FromBundle returns the pass of a bundle's folder, with the bundle's schema and lib/. It is nil if
// the folder is empty.
func FromBundle(name string, files fileset.Set, dir string) (*Source, error) {
	names := files.Under(dir)
	if len(names) == 0 {
		return nil, nil
	}
	if dir != "" {
		names = append(files.Under(layout.LibDir), names...)
		if files.Has(layout.SchemaFile) {
			names = append([]string{layout.SchemaFile}, names...)
		}
	}
	source, err := fromFiles(name, files, names)
	if err != nil {
		return nil, err
	}
	isTemplate := func(file ytt.File) bool { return file.Mark == ytt.YAMLTemplate && file.Name != layout.SchemaFile }
	if !slices.ContainsFunc(source.files, isTemplate) {
		return nil, fmt.Errorf("%s: no YAML template among %s", name, message.List(files.Under(dir)))
	}
	return source, nil
}

func fromFiles(name string, files fileset.Set, names []string) (*Source, error) {
	source := newSource(name)
	for _, file := range names {
		if err := source.add(files, file, markOf(file)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return source, nil
}

// FromFile returns the pass of one template, whatever its name ends in.
func FromFile(name, file string, data []byte) (*Source, error) {
	source := newSource(name)
	return source, source.add(fileset.Set{file: fileset.Bytes(data)}, file, ytt.YAMLTemplate)
}

func markOf(name string) ytt.Mark {
	base := strings.ToLower(path.Base(name))
	isPrivate := strings.Contains("/"+name, "/_ytt_lib/")
	switch extension := path.Ext(base); {
	case strings.HasPrefix(name, layout.LibDir) && !isPrivate, extension == ".star", strings.Contains(base, ".lib."):
		return ytt.Library
	case isPrivate:
		return ""
	case slices.Contains([]string{".yaml", ".yml", ".ytt"}, extension):
		return ytt.YAMLTemplate
	}
	return ytt.Data
}

func (s *Source) add(files fileset.Set, name string, mark ytt.Mark) error {
	raw, err := files.Read(name)
	if err != nil {
		return err
	}
	data, err := fileset.DecodeSource(name, raw)
	if err == nil && strings.HasPrefix(name, layout.ResourcesDir) {
		if err := checkResource(files, name, mark, data); err != nil {
			return err
		}
	}
	if mark == ytt.Data {
		// ytt would skip such a file without a word, and the user would get a cluster without the overlay.
		if HoldsOverlay(data) && path.Ext(name) != ".md" {
			return fmt.Errorf("%s holds an overlay, but its name does not end in .yaml; rename or remove it", name)
		}
		if isJSONObject(name, data) && !isRead(files, name) {
			mark = ytt.YAMLTemplate
		} else {
			data, err = raw, nil
		}
	}
	if err != nil {
		return err
	}
	if mark != ytt.Data {
		// ytt resolves a path against the file that names it; lib/ is meant from the bundle's root.
		data = libReference.ReplaceAllFunc(data, func(call []byte) []byte {
			if !files.Has(layout.LibDir+string(libReference.FindSubmatch(call)[2])) || bytes.Contains(call, []byte("/lib/")) {
				return call
			}
			return bytes.Replace(call, []byte("lib/"), []byte("/lib/"), 1)
		})
	}
	s.hasSchema = s.hasSchema || mark == ytt.YAMLTemplate && schemaLine.Match(data)
	if name == layout.SchemaFile && !schemaLine.Match(data) {
		return fmt.Errorf("%s does not start with #@data/values-schema and ---", name)
	}
	s.files = append(s.files, ytt.File{Name: name, Data: data, Mark: mark})
	return nil
}

// checkResource refuses a manifest among an add-on's files of which ytt would drop a part, or all.
func checkResource(files fileset.Set, name string, mark ytt.Mark, data []byte) error {
	switch {
	case mark == ytt.Data && manifestLine.Match(data) && path.Ext(name) != ".md" && !isRead(files, name):
		return fmt.Errorf("%s holds a manifest, but its name does not end in .yaml; rename or remove it", name)
	// A template may repeat a key in the branches of a condition.
	case mark != ytt.YAMLTemplate || bytes.Contains(data, []byte("#@")):
		return nil
	}
	roots, _ := yamldoc.Parse(name, 0, data) // ytt reports what does not parse
	return yamldoc.CheckSlips(name, roots)
}

// isJSONObject reports whether a file holds a Kubernetes object in JSON.
func isJSONObject(name string, data []byte) bool {
	return path.Ext(name) == ".json" && bytes.Contains(data, []byte(`"apiVersion"`)) && json.Valid(data)
}

// HoldsOverlay reports whether a file has an overlay's annotation.
func HoldsOverlay(data []byte) bool { return overlayLine.Match(data) }

// isRead reports whether another file names this one, as a call of data.read does.
func isRead(files fileset.Set, name string) bool {
	return slices.ContainsFunc(files.Names(), func(other string) bool {
		if markOf(other) == ytt.Data {
			return false
		}
		data, err := files.Text(other)
		return err == nil && bytes.Contains(data, []byte(path.Base(name)))
	})
}
