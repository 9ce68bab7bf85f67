package envsubst

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Lookup returns a variable's value.
type Lookup func(name string) (values.Value, bool)

// Inputs are what a template is rendered with.
type Inputs struct {
	Lookup Lookup
	// Find gives the CRDs that type bare slots. It is asked only where the type changes the result.
	Find   kinds.Finder
	Notify *message.Notifier
	// Placeholders says that values may be placeholders, which stay text in every field.
	Placeholders bool
	// IsOptional, if set, names the variables whose empty list items the caller removes.
	IsOptional func(name string) bool
}

// A slot is one user's value at one place.
type slot struct {
	values.Value
	line, indent int
	alone        bool
	// pasted says that the value is a fragment of YAML, which goes into the text before it is parsed.
	pasted bool
}

func (s slot) isAlone() bool { return s.alone }

// Render returns the template's objects.
func (t *Template) Render(in Inputs) ([]*manifest.Object, error) {
	var parsed *yamldoc.Reuser
	if t.renderings.Add(1) > 1 {
		parsed = &t.parsed
	}
	var aliases yamldoc.Budget
	objects, err := syncx.Map(syncx.Cores(), t.documents, func(doc document) ([]*manifest.Object, error) {
		return (&filler{Inputs: in, file: t.file, parsed: parsed, aliases: &aliases}).render(doc)
	})
	return slices.Concat(objects...), err
}

func (f *filler) render(doc document) ([]*manifest.Object, error) {
	marked, err := f.mark(doc)
	if err != nil {
		return nil, err
	}
	roots, err := f.parse(doc.offset, marked)
	if err == nil {
		err = checkYAML(slices.DeleteFunc(slices.Clone(f.slots), func(s slot) bool { return !s.pasted })...)
	}
	if err == nil && strings.Contains(marked, "&") {
		err = f.aliases.Spend(f.file, roots)
	}
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, root := range roots {
		if err := f.fillObject(root); err != nil {
			return nil, err
		}
		found, err := manifest.FromNode(f.file, root, func(key *yaml.Node) {
			f.Notify.Warnf("%s:%d: duplicate key %q replaces the earlier one; is a --- missing?", f.file, key.Line, key.Value)
		})
		if err != nil {
			return nil, err
		}
		if len(found) == 1 {
			found[0].Slots = f.filled
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// mark returns the document's text with defaults in place, and a marker for each user's value.
func (f *filler) mark(doc document) (string, error) {
	var out strings.Builder
	for _, part := range doc.parts {
		out.WriteString(part.text)
		if part.expression == nil {
			continue
		}
		expression := part.expression
		if strings.HasSuffix(out.String(), "- ") {
			expression = f.asItem(expression)
		}
		err := expression.expand(f.Lookup, func(text string) { out.WriteString(text) }, func(value values.Value) {
			out.WriteString(markerOf(len(f.slots)))
			f.slots = append(f.slots, slot{
				Value: value, line: part.line, indent: part.indent, alone: part.alone, pasted: part.alone && part.indent == 0,
			})
		})
		if err != nil {
			return "", fmt.Errorf("%s:%d: %w", f.file, part.line, err)
		}
	}
	return out.String(), nil
}

// asItem returns the expression of a list item. An optional variable loses a default of "" there, so that the item has a slot.
func (f *filler) asItem(e *expression) *expression {
	if f.IsOptional == nil || !e.hasDefault() || !f.IsOptional(e.name) {
		return e
	}
	if text := e.argumentText(); text != "" && text != `""` && text != "''" {
		return e
	}
	return &expression{source: e.source, name: e.name}
}

// parse parses marked text. A marker that has a line to itself among a map's or a list's entries
// is not YAML; its value can only be meant as more entries, and is pasted.
func (f *filler) parse(offset int, marked string) ([]*yaml.Node, error) {
	attempt := func(text func(index int, s slot) string) ([]*yaml.Node, error) {
		source := marked
		if slices.ContainsFunc(f.slots, slot.isAlone) {
			source = marker.ReplaceAllStringFunc(marked, func(match string) string {
				index := markerIndex(match)
				return text(index, f.slots[index])
			})
		}
		if f.parsed == nil {
			return yamldoc.Parse(f.file, offset, []byte(source))
		}
		roots, err := f.parsed.Parse(f.file, offset, source)
		return yamldoc.Clone(roots), err
	}
	paste := func(index int, s slot) string {
		if !s.pasted {
			return markerOf(index)
		}
		if f.Placeholders && strings.HasPrefix(s.Text, "${") {
			return ""
		}
		return s.fragment()
	}
	roots, err := attempt(paste)
	if err == nil {
		return roots, nil
	}
	// Each marker that is alone on its line is tried without the others. If that does not parse, its value is pasted.
	var pasted []string
	for i := range f.slots {
		if f.slots[i].alone && !f.slots[i].pasted {
			_, probeErr := attempt(func(index int, s slot) string {
				if s.alone && index != i {
					return ""
				}
				return markerOf(index)
			})
			f.slots[i].pasted = probeErr != nil
		}
		if f.slots[i].pasted {
			pasted = append(pasted, f.slots[i].Key)
		}
	}
	roots, err = attempt(paste)
	if err != nil && len(pasted) > 0 {
		err = fmt.Errorf("%w; the template takes YAML from %s", err, strings.Join(pasted, ", "))
		// Of several values, any may be the one at fault.
		if len(pasted) == 1 {
			err = &values.BadError{Variable: pasted[0], Err: err}
		}
	}
	return roots, err
}

// fragment returns the value as YAML for its line. Users of clusterctl indent the later lines
// themselves, so only a value that is YAML as it stands is indented here.
func (s slot) fragment() string {
	node := values.AsYAML(s.Text)
	if node == nil || strings.HasPrefix(s.Text, "\n") && node.Column > 1 {
		return s.Text
	}
	text := s.Text
	if s.Structured {
		if len(node.Content) == 0 {
			return ""
		}
		node.Style = 0
		block, _ := yaml.Marshal(node) // it was just parsed
		text = string(block)
	}
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+strings.Repeat(" ", s.indent))
}
