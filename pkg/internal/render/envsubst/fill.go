package envsubst

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// A filler puts the values of one document in place of their markers.
type filler struct {
	Inputs
	file  string
	slots []slot
	// parsed is nil for a template's first rendering.
	parsed  *yamldoc.Reuser
	aliases *yamldoc.Budget

	// gvk and filled belong to the object being filled.
	gvk    schema.GroupVersionKind
	filled []manifest.Slot
}

func (f *filler) fillObject(root *yaml.Node) error {
	f.filled = nil
	if len(f.slots) == 0 {
		return nil
	}
	f.gvk = schema.FromAPIVersionAndKind(f.asTyped(yamldoc.Text(root, "apiVersion")), f.asTyped(yamldoc.Text(root, "kind")))
	if items := yamldoc.Field(root, "items"); items != nil && strings.HasSuffix(f.gvk.Kind, "List") {
		for _, item := range items.Content {
			if err := f.fillObject(item); err != nil {
				return err
			}
		}
		return nil
	}
	return f.fill(root, nil)
}

func (f *filler) fill(node *yaml.Node, path manifest.Path) error {
	switch node.Kind {
	case yaml.MappingNode:
		return f.fillMapping(node, path)
	case yaml.SequenceNode:
		return f.fillSequence(node, path)
	case yaml.ScalarNode:
		return f.fillScalar(node, path)
	}
	return nil
}

func (f *filler) fillMapping(node *yaml.Node, path manifest.Path) error {
	var content []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if s, whole := f.whole(key); whole && node.Style == yaml.FlowStyle && yamldoc.IsNull(value) {
			entries, err := f.inBrackets(s, "{", "}", path)
			if err != nil {
				return err
			}
			content = append(content, entries...)
			continue
		}
		key.Value = f.asTyped(key.Value)
		if err := f.fill(value, path.With(key.Value)); err != nil {
			return err
		}
		content = append(content, key, value)
	}
	node.Content = content
	return nil
}

func (f *filler) fillSequence(node *yaml.Node, path manifest.Path) error {
	var content []*yaml.Node
	for _, item := range node.Content {
		s, whole := f.whole(item)
		splice := whole && node.Style == yaml.FlowStyle
		if whole && !splice && s.Structured && strings.HasPrefix(s.Text, "[") {
			// A list given for an item that takes a string can only mean several items.
			field, err := f.Find.Field(f.gvk, path.With("0"))
			if err != nil {
				return err
			}
			splice = field.Type() == kinds.String
		}
		if splice {
			items, err := f.inBrackets(s, "[", "]", path)
			if err != nil {
				return err
			}
			content = append(content, items...)
			continue
		}
		if err := f.fill(item, path.With(strconv.Itoa(len(content)))); err != nil {
			return err
		}
		content = append(content, item)
	}
	node.Content = content
	return nil
}

func (f *filler) fillScalar(node *yaml.Node, path manifest.Path) error {
	slots := f.slotsIn(node.Value)
	if len(slots) == 0 {
		return nil
	}
	f.record(path, slots...)
	if kinds.IsSecretEntry(f.gvk.GroupKind(), path) && node.Value == marker.FindString(node.Value) {
		f.Notify.Hide(slots[0].Text)
	}
	var err error
	switch {
	case node.Style == 0:
		err = f.fillBare(node, path)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		node.Value, err = f.fillBlock(node.Value)
	default:
		node.Value = f.asTyped(node.Value)
	}
	return err
}

func (f *filler) record(path manifest.Path, slots ...slot) {
	names := make([]string, len(slots))
	for i, s := range slots {
		names[i] = s.Key
	}
	slices.Sort(names)
	f.filled = append(f.filled, manifest.Slot{Path: path, Variables: slices.Compact(names)})
}

// whole returns the slot that is all of a bare scalar.
func (f *filler) whole(node *yaml.Node) (slot, bool) {
	if node.Kind != yaml.ScalarNode || node.Style != 0 || !strings.HasPrefix(node.Value, markerPrefix) ||
		marker.FindString(node.Value) != node.Value {
		return slot{}, false
	}
	return f.slots[markerIndex(node.Value)], true
}

func (f *filler) slotsIn(text string) []slot {
	var slots []slot
	if strings.Contains(text, markerPrefix) {
		for _, match := range marker.FindAllString(text, -1) {
			slots = append(slots, f.slots[markerIndex(match)])
		}
	}
	return slots
}

// asTyped replaces each marker in text by its value.
func (f *filler) asTyped(text string) string {
	if !strings.Contains(text, markerPrefix) {
		return text
	}
	return marker.ReplaceAllStringFunc(text, func(match string) string { return f.slots[markerIndex(match)].Text })
}
