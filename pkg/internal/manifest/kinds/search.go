package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// A Search is the outcome of looking for the CRD of a kind among a BOM's providers.
type Search struct {
	// Definition is nil where no CRD at hand defines the kind. Seen then holds the CRDs that were
	// looked at, and Unavailable names the providers that could not be read.
	Definition  *Definition
	Seen        []*Definition
	Unavailable []string
	// Provider names the one that defines the kind.
	Provider string
}

// A Searcher looks for the CRD of a kind.
type Searcher func(kind schema.GroupKind) (Search, error)

// Find is the Searcher as a Finder.
func (search Searcher) Find(kind schema.GroupKind) (*Definition, error) {
	result, err := search(kind)
	return result.Definition, err
}
