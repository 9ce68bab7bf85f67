package yamldoc

import (
	"fmt"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
)

// The limits on what aliases may add, in nodes, so that nested ones cannot exhaust memory.
const (
	maxAliased      = 1_000_000
	maxAliasedInAll = 5_000_000
)

// A Budget counts what aliases add to documents that are held together. It is safe for concurrent use.
type Budget struct{ aliased atomic.Int64 }

// Spend accounts for some documents, without expanding them.
func (b *Budget) Spend(file string, roots []*yaml.Node) error {
	sizes := expandedSizes{}
	for _, root := range roots {
		Walk(root, func(node *yaml.Node) {
			if node.Kind == yaml.AliasNode {
				b.aliased.Add(sizes.of(node.Alias))
			}
		})
	}
	if b.IsSpent() {
		return fmt.Errorf("%s: aliases expand past the limit of %d nodes", file, maxAliasedInAll)
	}
	return nil
}

// IsSpent reports whether the limit has been passed.
func (b *Budget) IsSpent() bool { return b.aliased.Load() > maxAliasedInAll }

// expandedSizes holds the sizes of anchored nodes.
type expandedSizes map[*yaml.Node]int64

func (s expandedSizes) of(node *yaml.Node) int64 {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, known := s[node]; known {
		return size
	}
	if node.Anchor != "" {
		// A node that holds itself has no end.
		s[node] = maxAliasedInAll + 1
	}
	size := int64(1 + len(node.Value)/64)
	for _, child := range node.Content {
		size = min(size+s.of(child), maxAliasedInAll+1)
	}
	if node.Anchor != "" {
		s[node] = size
	}
	return size
}
