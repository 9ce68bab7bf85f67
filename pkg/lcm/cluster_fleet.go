package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// FleetOptions describe many clusters.
type FleetOptions struct {
	// ClusterOptions are shared by all.
	ClusterOptions
	// Fleet is a file with one document of values for each cluster, which go over the shared ones.
	// Without it there is one cluster.
	Fleet string
	// FleetData, if not nil, is the content of that file, and Fleet only its name in messages.
	FleetData []byte
	// OutputDir gets NAMESPACE/NAME.yaml for each.
	OutputDir string
}

// A ClusterFile is the manifest of one cluster of a fleet.
type ClusterFile struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Path      string `json:"path"`
	// Changed is false for a file that had this content already.
	Changed bool `json:"changed"`
}

// GenerateFleet writes a validated manifest for each cluster. If any fails, it reports all that do
// and writes nothing. A file that holds a Secret or a secret value is readable by its owner alone.
func (c *Client) GenerateFleet(ctx context.Context, options FleetOptions) ([]ClusterFile, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]ClusterFile, error) {
		members, err := syncx.Await(ctx, options.members)
		if err != nil {
			return nil, err
		}
		inputs := call.inputs
		if options.Fleet != "" && options.FleetData == nil {
			inputs.Paths = append(inputs.Paths, options.Fleet)
		}
		files, err := g.Fleet(ctx, inputs, members, options.OutputDir, validate.Mode(options.Validation))
		if err != nil {
			return nil, err
		}
		return convertAll(files, func(file generate.File) ClusterFile {
			return ClusterFile{Name: file.Name, Namespace: file.Namespace, Path: file.Path, Changed: file.Changed}
		}), nil
	})
}

func (options FleetOptions) members() ([]values.Member, error) {
	if options.OutputDir == "" {
		return nil, errors.New("a fleet needs a folder for its manifests")
	}
	if options.FleetData != nil {
		return values.ParseFleet(cmp.Or(options.Fleet, "fleet"), options.FleetData)
	}
	if options.Fleet == "" {
		return []values.Member{{}}, nil
	}
	data, err := fileset.ReadFile(options.Fleet)
	if err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	return values.ParseFleet(options.Fleet, data)
}
