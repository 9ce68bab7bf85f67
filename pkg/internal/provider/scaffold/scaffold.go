// Package scaffold makes the files of a new bundle.
package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/gobuffalo/flect"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

//go:embed bootstrap infrastructure overlay shared.tmpl
var templates embed.FS

// identity is what the templates know of the provider.
type identity struct {
	Name, Short, Version string
	// Kind starts the names of its kinds, and Prefix those of its variables.
	Kind, Prefix string
	Major, Minor uint64
}

// New returns a bundle for a provider.
func New(name, version string) (fileset.Set, error) {
	if err := label.Check(name); err != nil {
		return nil, err
	}
	parsed, err := label.ParseVersion(version)
	if err != nil {
		return nil, err
	}
	kind, short := label.Split(name)
	if kind != label.Infrastructure && kind != label.Bootstrap && kind != label.Overlay {
		return nil, fmt.Errorf("%s: init writes infrastructure, bootstrap and overlay bundles; "+
			"the clusterctl release of any other provider is a bundle as it is", name)
	}
	words := strings.FieldsFunc(short, func(r rune) bool { return r == '-' || r == '.' })
	if short[0] <= '9' {
		// Neither a kind nor a variable can start with a digit.
		words[0] = "x" + words[0]
	}
	data := identity{
		Name: name, Short: strings.Join(words, "-"), Prefix: strings.ToUpper(strings.Join(words, "_")),
		Version: version, Major: parsed.Major(), Minor: parsed.Minor(),
	}
	for _, word := range words {
		data.Kind += strings.ToUpper(word[:1]) + word[1:]
	}
	sources, err := fileset.FromFS(templates)
	if err != nil {
		return nil, err
	}
	files := fileset.Set{}
	for path, file := range sources.Sub(string(kind) + "/") {
		files[strings.ReplaceAll(path, "SHORT", data.Short)], err = fill(file, data)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func fill(file fileset.File, data identity) (fileset.File, error) {
	source, err := file.Read()
	if err != nil {
		return file, err
	}
	parsed, err := template.New("").Funcs(template.FuncMap{
		"list":   func(items ...string) []string { return items },
		"plural": func(kind string) string { return flect.Pluralize(strings.ToLower(kind)) },
	}).ParseFS(templates, "shared.tmpl")
	if err == nil {
		parsed, err = parsed.Parse(string(source))
	}
	if err != nil {
		return file, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, data)
	return fileset.Bytes(out.Bytes()), err
}
