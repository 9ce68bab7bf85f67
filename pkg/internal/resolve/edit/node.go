package edit

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// unshare replaces an anchored or aliased child by a copy, so that an edit does not reach the anchor's other users.
func unshare(parent, node *yaml.Node) *yaml.Node {
	if node.Anchor == "" && node.Alias == nil {
		return node
	}
	copied := resolved(node)
	copied.Anchor = ""
	parent.Content[slices.Index(parent.Content, node)] = &copied
	return &copied
}

// resolved copies a node, or what an alias stands for, with the node's own comments.
func resolved(node *yaml.Node) yaml.Node {
	copied := *cmp.Or(node.Alias, node)
	copied.Content = slices.Clone(copied.Content)
	copied.HeadComment, copied.LineComment, copied.FootComment = node.HeadComment, node.LineComment, node.FootComment
	return copied
}

// repairAliases moves each anchor that an edit took out of the document to its first alias.
func repairAliases(document *yaml.Node) {
	holders := map[*yaml.Node]*yaml.Node{}
	yamldoc.Walk(document, func(node *yaml.Node) {
		switch target := node.Alias; {
		case target == nil:
			holders[node] = node
		case holders[target] != nil:
			node.Alias = holders[target]
		default:
			*node = resolved(node)
			holders[target] = node
		}
	})
}

// child returns the list or map at a key, and makes it where it is missing or null.
func child(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	node := yamldoc.Field(mapping, key)
	if node == nil {
		node = &yaml.Node{}
		mapping.Content = append(mapping.Content, scalar(key), node)
	}
	node = unshare(mapping, node)
	if len(node.Content) == 0 {
		node.Kind, node.Tag, node.Value, node.Style = kind, "", "", 0
	}
	return node
}

// set gives a key a value, or for "" removes it. The key's comments stay.
func set(mapping *yaml.Node, key, value string) {
	switch node := yamldoc.Field(mapping, key); {
	case value == "":
		yamldoc.Delete(mapping, key)
	case node == nil:
		mapping.Content = append(mapping.Content, scalar(key), scalar(value))
	case node.Kind == yaml.AliasNode && node.Alias.Value == value:
	case node.Kind == yaml.AliasNode || node.Value != value:
		index := slices.Index(mapping.Content, node)
		mapping.Content[index] = scalar(value)
		mapping.Content[index].LineComment, mapping.Content[index].Style = node.LineComment, node.Style
	}
}
