package lcm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// ValuesOptions name a cluster whose inputs to read.
type ValuesOptions struct {
	ClusterRef
	ShowSecrets bool
	// Revision is a number of ClusterHistory. The default is the current revision.
	Revision int
}

// ClusterInputs are what a cluster was last given, also by a change that is unfinished.
type ClusterInputs struct {
	Values []StoredValue `json:"values"`
	// Overlays names the stored ones, in their order.
	Overlays []string       `json:"overlays"`
	Bundles  []StoredBundle `json:"bundles"`
}

// A StoredValue is one value of a cluster.
type StoredValue struct {
	Name string `json:"name"`
	// Value is text or, if Structured, a list or map in YAML's flow style. It is empty if Hidden.
	Value      string `json:"value"`
	Structured bool   `json:"structured,omitempty"`
	Hidden     bool   `json:"hidden,omitempty"`
}

// A StoredBundle is one that went into a cluster's manifest.
type StoredBundle struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// ClusterValues returns the inputs that a cluster has stored.
func (c *Client) ClusterValues(ctx context.Context, options ValuesOptions) (inputs *ClusterInputs, err error) {
	err = withCluster(ctx, c, options.ClusterRef, func(_ *call, cluster *workload.Cluster) error {
		revision, err := apply.Stored(ctx, cluster, options.Revision)
		if err != nil {
			return err
		}
		secrets := revision.Secrets()
		inputs = &ClusterInputs{
			Values: convertAll(slices.Sorted(maps.Keys(revision.Values)), func(name string) StoredValue {
				if secrets[name] && !options.ShowSecrets {
					return StoredValue{Name: name, Hidden: true}
				}
				return StoredValue{Name: name, Value: revision.Values[name].Text, Structured: revision.Values[name].Structured}
			}),
			Overlays: convertAll(revision.Overlays, func(overlay state.Overlay) string { return overlay.Path }),
			Bundles:  convertAll(revision.Bundles, publicBundle),
		}
		return nil
	})
	return inputs, err
}

// ValuesFile returns the values as a file that Values takes. A hidden one is a comment, so that the mask never becomes its value.
func (in *ClusterInputs) ValuesFile() (file []byte) {
	for _, bundle := range in.Bundles {
		file = fmt.Appendf(file, "# Bundle: %s %s %s\n", bundle.Name, bundle.Version, bundle.Digest)
	}
	for _, overlay := range in.Overlays {
		file = fmt.Appendf(file, "# Overlay: %q\n", overlay)
	}
	for _, value := range in.Values {
		switch {
		case value.Hidden:
			file = fmt.Appendf(file, "# %s: %s\n", value.Name, message.Hidden)
		case value.Structured:
			file = fmt.Appendf(file, "%s: %s\n", value.Name, value.Value)
		default:
			var content any = value.Value
			if number, err := strconv.ParseInt(value.Value, 10, 64); err == nil && values.IsInteger(value.Value) {
				content = number
			}
			line, _ := yamldoc.Encode(map[string]any{value.Name: content}) // text and numbers always have a form
			file = append(file, line...)
		}
	}
	return file
}
