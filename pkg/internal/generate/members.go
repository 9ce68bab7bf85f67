package generate

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// overlaysKey is the key by which an entry of a fleet names overlays of its own.
const overlaysKey = "OVERLAYS"

// A Fleet has the inputs of many clusters. It is safe for concurrent use.
type Fleet struct {
	Shared  Inputs
	Members []values.Member
	// Dir is the folder from which the paths of the members' overlays start.
	Dir string
	// leftOut has the file's clusters that SelectClusters has taken from Members.
	leftOut  []values.Member
	overlays syncx.Memo[string, *yttplan.Overlay]
}

// Inputs returns a member's values over the shared ones, and its overlays after the shared ones. The values are set
// even beside an error, so that a message can name the cluster.
func (f *Fleet) Inputs(member values.Member) (Inputs, error) {
	own := maps.Clone(member.Values)
	delete(own, overlaysKey)
	in := Inputs{Sources: f.Shared.Under(own), Overlays: slices.Clone(f.Shared.Overlays)}
	if member.Err != nil {
		return in, member.Err
	}
	paths, err := f.overlayPaths(member)
	for _, path := range paths {
		overlay, err := f.overlays.Get(path, func() (*yttplan.Overlay, error) { return yttplan.LoadOverlay(path) })
		if err != nil {
			return in, err
		}
		in.Overlays = append(in.Overlays, overlay)
	}
	return in, err
}

func (f *Fleet) overlayPaths(member values.Member) (paths []string, err error) {
	switch value := member.Values[overlaysKey]; {
	case value == nil, value.Text == "":
	case !value.Structured:
		paths = []string{value.Text}
	case yaml.Unmarshal([]byte(value.Text), &paths) != nil:
		return nil, values.Bad(overlaysKey, value.Source, fmt.Errorf("%s must be a list of paths", overlaysKey))
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(f.Dir, path)
		}
	}
	return paths, nil
}

// Paths lists the files that the fleet reads.
func (f *Fleet) Paths() fileset.Inputs {
	all := slices.Clone(f.Shared.Paths)
	for _, member := range slices.Concat(f.Members, f.leftOut) {
		paths, _ := f.overlayPaths(member) // Inputs reports it
		all = append(all, paths...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
