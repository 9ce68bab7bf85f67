package edit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

func (f *File) spec() *yaml.Node { return child(f.document.Content[0], "spec", yaml.MappingNode) }

func isEntry(name string) func(*yaml.Node) bool {
	return func(node *yaml.Node) bool { return yamldoc.Text(node, "name") == name }
}

// ownEntries returns the entries that say where a bundle is.
func (f *File) ownEntries() []bom.Entry {
	return slices.DeleteFunc(slices.Clone(f.BOM.Spec.Providers), bom.Entry.OnlyAddsValues)
}

// Put writes an entry over the one of its name, or else adds it last.
func (f *File) Put(entry bom.Entry) {
	list := child(f.spec(), "providers", yaml.SequenceNode)
	index := slices.IndexFunc(list.Content, isEntry(entry.Name))
	if index < 0 {
		index = len(list.Content)
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode})
	}
	node := unshare(list, list.Content[index])
	onlyAddedValues := yamldoc.Field(node, "source") == nil
	for _, field := range [][2]string{
		{"name", entry.Name}, {"version", entry.Version}, {"source", entry.Source}, {"digest", entry.Digest}, {"files", entry.Files},
		{"publicKey", entry.PublicKey}, {"components", entry.Components},
	} {
		set(node, field[0], field[1])
	}
	// The values of an included entry move into the file with it. Those that are there stay as they were written.
	for _, field := range [][2]string{{"values", string(entry.Values)}, {"planValues", string(entry.PlanValues)}} {
		if onlyAddedValues {
			yamldoc.Delete(node, field[0])
		}
		if given, err := yamldoc.One(entry.Name, []byte(field[1])); field[1] != "" && err == nil && yamldoc.Field(node, field[0]) == nil {
			node.Content = append(node.Content, scalar(field[0]), given)
		}
	}
	if entry.Base == nil || *entry.Base == (bom.Base{}) {
		yamldoc.Delete(node, "base")
		return
	}
	base := child(node, "base", yaml.MappingNode)
	set(base, "source", entry.Base.Source)
	set(base, "digest", entry.Base.Digest)
	set(base, "files", entry.Base.Files)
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

// SetInclude replaces one of the includes.
func (f *File) SetInclude(index int, source string) {
	list := child(f.spec(), "include", yaml.SequenceNode)
	unshare(list, list.Content[index]).Value = source
}
