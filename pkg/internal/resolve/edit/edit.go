package edit

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func (f *File) spec() *yaml.Node { return child(f.document.Content[0], "spec", yaml.MappingNode) }

func isEntry(name string) func(*yaml.Node) bool {
	return func(node *yaml.Node) bool { return yamldoc.Text(node, "name") == name }
}

// ownEntries returns the entries that say where a bundle is.
func (f *File) ownEntries() []bom.Entry {
	return slices.DeleteFunc(slices.Clone(f.BOM.Spec.Providers), bom.Entry.OnlyAddsValues)
}

// entryNode returns the map of the file's entry of a name, which it adds last where there is none.
func (f *File) entryNode(name string) *yaml.Node {
	list := child(f.spec(), "providers", yaml.SequenceNode)
	index := slices.IndexFunc(list.Content, isEntry(name))
	if index < 0 {
		index = len(list.Content)
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode})
	}
	return unshare(list, list.Content[index])
}

// putPlace writes where an entry and its base are, with their pins.
func putPlace(node *yaml.Node, entry bom.Entry) {
	for _, field := range [][2]string{
		{"name", entry.Name}, {"version", entry.Version}, {"source", entry.Source}, {"digest", entry.Digest}, {"files", entry.Files},
	} {
		set(node, field[0], field[1])
	}
	base, given := child(node, "base", yaml.MappingNode), cmp.Or(entry.Base, &bom.Base{})
	set(base, "source", given.Source)
	set(base, "digest", given.Digest)
	set(base, "files", given.Files)
	if len(base.Content) == 0 {
		yamldoc.Delete(node, "base")
	}
}

// PutPins writes an entry that pins an included one. All else that the file says of that one stays.
func (f *File) PutPins(entry bom.Entry) {
	node := f.entryNode(entry.Name)
	putPlace(node, entry)
	yamldoc.Delete(node, "included")
	node.Content = append(node.Content, scalar("included"), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"})
}

// putVerify writes the field verify, unless it is nil or the map has the same.
func putVerify(node *yaml.Node, verify *bom.Verify) {
	var present bom.Verify
	old := yamldoc.Field(node, "verify")
	if verify == nil || old != nil && old.Decode(&present) == nil && reflect.DeepEqual(&present, verify) {
		return
	}
	var encoded yaml.Node
	_ = encoded.Encode(verify) // it is text
	yamldoc.Delete(node, "verify")
	node.Content = append(node.Content, scalar("verify"), &encoded)
}

// Put writes an entry over the one of its name, or else adds it last.
func (f *File) Put(entry bom.Entry) {
	node := f.entryNode(entry.Name)
	onlyAddedValues := yamldoc.Field(node, "source") == nil || yamldoc.Field(node, "included") != nil
	yamldoc.Delete(node, "included")
	putPlace(node, entry)
	set(node, "publicKey", entry.PublicKey)
	set(node, "components", entry.Components)
	if entry.Verify == nil {
		yamldoc.Delete(node, "verify")
	}
	putVerify(node, entry.Verify)
	if entry.Base != nil && entry.Base.Verify != nil {
		putVerify(child(node, "base", yaml.MappingNode), entry.Base.Verify)
	}
	// The values of an included entry move into the file with it. Those that are there stay as they were written.
	for _, field := range [][2]string{{"values", string(entry.Values)}, {"planValues", string(entry.PlanValues)}} {
		if old := yamldoc.Field(node, field[0]); onlyAddedValues && old != nil && values.Flow(old) != field[1] {
			yamldoc.Delete(node, field[0])
		}
		if given, err := yamldoc.One(entry.Name, []byte(field[1])); field[1] != "" && err == nil && yamldoc.Field(node, field[0]) == nil {
			node.Content = append(node.Content, scalar(field[0]), given)
		}
	}
}

// Remove drops the file's own entry of a name, if it has one. The comments below the entry stay.
func (f *File) Remove(name string) {
	list := yamldoc.Field(f.spec(), "providers")
	if list == nil || !slices.ContainsFunc(list.Content, isEntry(name)) {
		return
	}
	index, following := slices.IndexFunc(list.Content, isEntry(name)), ""
	yamldoc.Walk(list.Content[index], func(node *yaml.Node) { following = strings.TrimSpace(following + "\n" + node.FootComment) })
	nextComment := &f.document.FootComment
	list.Content = slices.Delete(list.Content, index, index+1)
	if index < len(list.Content) {
		nextComment = &list.Content[index].HeadComment
	}
	*nextComment = strings.TrimSpace(following + "\n" + *nextComment)
}

// Exclude adds a name to exclude.
func (f *File) Exclude(name string) {
	list := child(f.spec(), "exclude", yaml.SequenceNode)
	list.Content = append(list.Content, scalar(name))
}

// Unexclude takes a name out of exclude.
func (f *File) Unexclude(name string) {
	if list := yamldoc.Field(f.spec(), "exclude"); list != nil && slices.Contains(f.BOM.Spec.Exclude, name) {
		list.Content = slices.DeleteFunc(list.Content, func(node *yaml.Node) bool { return node.Value == name })
		if len(list.Content) == 0 {
			yamldoc.Delete(f.spec(), "exclude")
		}
	}
}

// include returns the node of one of the includes, which is a source or a map.
func (f *File) include(index int) *yaml.Node {
	list := child(f.spec(), "include", yaml.SequenceNode)
	return unshare(list, list.Content[index])
}

// SetInclude replaces the source of one of the includes.
func (f *File) SetInclude(index int, source string) {
	if node := f.include(index); node.Kind == yaml.MappingNode {
		set(node, "source", source)
	} else {
		node.Value = source
	}
}

// SetImageDigests replaces the pins of container images.
func (f *File) SetImageDigests(digests map[string]string) {
	node := child(f.spec(), "imageDigests", yaml.MappingNode)
	for image := range f.BOM.Spec.ImageDigests {
		set(node, image, digests[image])
	}
	for _, image := range slices.Sorted(maps.Keys(digests)) {
		set(node, image, digests[image])
	}
	if len(node.Content) == 0 {
		yamldoc.Delete(f.spec(), "imageDigests")
	}
}
