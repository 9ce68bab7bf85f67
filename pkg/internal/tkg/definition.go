package tkg

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// A namedPath is a file or folder that a TemplateDefinition hands to ytt.
type namedPath struct {
	Path string
	Mark ytt.Mark
}

var marks = []ytt.Mark{"", ytt.YAMLTemplate, ytt.YAMLPlain, ytt.TextTemplate, ytt.TextPlain, ytt.Starlark, ytt.Data}

func readDefinition(name string, file fileset.File) (paths []namedPath, err error) {
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(name, data)
	if err != nil {
		return nil, err
	}
	list := yamldoc.Field(yamldoc.Field(root, "spec"), "paths")
	if !strings.EqualFold(yamldoc.Text(root, "kind"), "TemplateDefinition") || list == nil || list.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s is not a TemplateDefinition with spec.paths", name)
	}
	for _, item := range list.Content {
		named := namedPath{Path: path.Clean(yamldoc.Text(item, "path")), Mark: ytt.Mark(strings.ToLower(yamldoc.Text(item, "filemark")))}
		if _, err := fileset.Clean(named.Path); err != nil || named.Path == "." {
			return nil, fmt.Errorf("%s:%d: the path %q is not inside the TKG folder", name, item.Line, yamldoc.Text(item, "path"))
		}
		if !slices.Contains(marks, named.Mark) {
			return nil, fmt.Errorf("%s:%d: unknown filemark %q", name, item.Line, named.Mark)
		}
		paths = append(paths, named)
	}
	return paths, nil
}

// A definition is the input of one ytt run.
type definition struct {
	files []ytt.File
	// keys are the data values that the files declare, in their order, and defaults their nodes.
	keys     []string
	defaults map[string]*yaml.Node
}

var valuesLine = regexp.MustCompile(`(?m)^#@data/values\b`)

func loadDefinition(files fileset.Set, name string, notifier *message.Notifier) (*definition, error) {
	paths, err := readDefinition(name, files[name])
	if err != nil {
		return nil, err
	}
	d := &definition{defaults: map[string]*yaml.Node{}}
	for _, named := range paths {
		full := layout.TKGDir + named.Path
		found := files.Sub(full + "/")
		if files.Has(full) {
			found = fileset.Set{path.Base(full): files[full]}
		}
		if len(found) == 0 {
			return nil, message.NotFound(fmt.Errorf("%s names %s, which does not exist", name, named.Path))
		}
		for _, file := range found.Names() {
			if err := d.add(found, file, named.Mark, notifier); err != nil {
				return nil, fmt.Errorf("%s: %w", named.Path, err)
			}
		}
	}
	return d, nil
}

func (d *definition) add(files fileset.Set, name string, mark ytt.Mark, notifier *message.Notifier) error {
	extension := path.Ext(name)
	isYAML := mark == ytt.YAMLTemplate || mark == "" && (extension == ".yaml" || extension == ".yml")
	read := files.Read
	if isYAML || extension == ".star" || mark != "" && mark != ytt.Data {
		read = files.Text
	}
	data, err := read(name)
	if err != nil {
		return err
	}
	d.files = append(d.files, ytt.File{Name: name, Data: data, Mark: mark})
	switch {
	case strings.Contains(name, "_ytt_lib/"):
		// A private library's values and overlays are its own.
	case !isYAML && mark == "" && !slices.Contains([]string{".md", ".star"}, extension) && yttplan.HoldsOverlay(data):
		notifier.Warnf("%s holds an overlay, but is ignored, as by the Tanzu CLI: its name does not end in .yaml", name)
	case isYAML && bytes.Contains(data, []byte("#@data/values")) && valuesLine.Match(data):
		return d.declare(name, data)
	}
	return nil
}

// declare reads the keys of a data values file as plain YAML, which spares a whole run of ytt.
func (d *definition) declare(name string, data []byte) error {
	roots, err := yamldoc.Parse(name, 0, data)
	for _, root := range roots {
		for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
			key := root.Content[i].Value
			// config_default.yaml computes this one from the BOM files.
			if key == "boms" {
				continue
			}
			if d.defaults[key] == nil {
				d.keys = append(d.keys, key)
			}
			d.defaults[key] = root.Content[i+1]
		}
	}
	return err
}

// reads reports whether a template reads a value by name.
func (d *definition) reads(key string) bool {
	use := regexp.MustCompile(`values\.` + key + `\b`)
	return slices.ContainsFunc(d.files, func(file ytt.File) bool {
		return bytes.Contains(file.Data, []byte("values."+key)) && use.Match(file.Data)
	})
}

// defaultOf returns the text of a key's default, or "".
func (d *definition) defaultOf(key string) string {
	if node := d.defaults[key]; node != nil && !yamldoc.IsNull(node) {
		return node.Value
	}
	return ""
}
