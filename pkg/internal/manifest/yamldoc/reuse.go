package yamldoc

import (
	"sync"

	"go.yaml.in/yaml/v3"
)

// maxCached bounds a Reuser. The text that the clusters of a fleet share is seen in the first few of them.
const maxCached = 256

// A Reuser is Parse for text that many renderings share. Its zero value is ready, and safe for concurrent use.
type Reuser struct {
	mu     sync.Mutex
	cached map[parseKey][]*yaml.Node
}

type parseKey struct {
	offset int
	source string
}

// Parse returns nodes that other callers get too, so they must not be changed; see Clone.
func (r *Reuser) Parse(file string, offset int, source string) ([]*yaml.Node, error) {
	key := parseKey{offset, source}
	r.mu.Lock()
	roots, known := r.cached[key]
	r.mu.Unlock()
	if known {
		return roots, nil
	}
	roots, err := Parse(file, offset, []byte(source))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cached == nil {
		r.cached = map[parseKey][]*yaml.Node{}
	}
	if err == nil && len(r.cached) < maxCached {
		r.cached[key] = roots
	}
	return roots, err
}

// Clone copies documents, with their aliases pointing into the copies.
func Clone(roots []*yaml.Node) []*yaml.Node {
	return cloneAll(roots, map[*yaml.Node]*yaml.Node{})
}

func cloneAll(nodes []*yaml.Node, anchored map[*yaml.Node]*yaml.Node) []*yaml.Node {
	if len(nodes) == 0 {
		return nil
	}
	copies, pointers := make([]yaml.Node, len(nodes)), make([]*yaml.Node, len(nodes))
	for i, node := range nodes {
		copies[i] = *node
		pointers[i] = &copies[i]
		if node.Anchor != "" {
			anchored[node] = pointers[i]
		}
		copies[i].Alias = anchored[node.Alias]
		copies[i].Content = cloneAll(node.Content, anchored)
	}
	return pointers
}
