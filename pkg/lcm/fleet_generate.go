package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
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
	// FleetData, if not nil, is the content of that file, and Fleet only its name in messages and in the folder's index.
	FleetData []byte
	// Only, if not empty, selects some of the fleet's clusters, each as NAME or NAMESPACE/NAME. The others are left as they are.
	Only []string
	// OutputDir gets NAMESPACE/NAME.yaml for each.
	OutputDir string

	// HashTemplates ends each template's name in a hash of its content, so that applying a change replaces machines.
	HashTemplates bool
	// GitOps hashes the templates, writes shared objects once, marks what a deletion needs, and adds Namespaces and
	// kustomization files. A folder remembers it, and HashTemplates and Secrets too. Plain refuses a folder that has it.
	GitOps, Plain bool
	Secrets       Secrets
	// Check writes nothing, and only says which files differ.
	Check bool
	// Prune deletes the files of the clusters that have left this fleet. It does not go with Only.
	Prune bool
}

// Secrets says where a manifest's Secrets go. The zero value is what the folder remembers, or else SecretsInline.
// With GitOps, Secrets need a choice.
type Secrets string

// The places for Secrets.
const (
	SecretsInline Secrets = "inline"
	// SecretsSeparate writes them to NAME.secrets.yaml.
	SecretsSeparate Secrets = "separate"
	// SecretsSOPS also encrypts those files, with the program sops and the nearest .sops.yaml.
	SecretsSOPS Secrets = "sops"
	SecretsOmit Secrets = "omit"
)

// A ClusterFile is the manifest of one cluster of a fleet. Name is "" for a file that is shared or removed.
type ClusterFile struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Path      string `json:"path"`
	// Changed is false for a file that had this content already.
	Changed bool `json:"changed"`
	// Removed marks a file that the fleet does not give.
	Removed bool `json:"removed,omitempty"`
}

// GenerateFleet writes a validated manifest for each cluster. If any fails, it reports all that do
// and writes nothing. A file that holds a Secret or a secret value is readable by its owner alone.
func (c *Client) GenerateFleet(ctx context.Context, options FleetOptions) ([]ClusterFile, error) {
	return withPlan(ctx, c, options.ClusterOptions, func(call *call, g *generate.Generator) ([]ClusterFile, error) {
		switch {
		case options.OutputDir == "":
			return nil, errors.New("a fleet needs a folder for its manifests")
		case options.GitOps && options.Plain:
			return nil, errors.New("a folder has the plain layout or that for GitOps, and not both")
		case options.Prune && len(options.Only) > 0:
			return nil, errors.New("pruning needs the whole fleet, and only some of its clusters are selected")
		}
		fleet, err := call.readFleet(ctx, options.Fleet, options.FleetData)
		// That is how a fleet loses its last cluster.
		if err != nil && (!errors.Is(err, values.ErrEmptyList) || !options.Prune && !options.Check) {
			return nil, err
		}
		if err := g.SelectClusters(fleet, options.Only, ""); err != nil {
			return nil, err
		}
		output := folder.Options{
			Dir: options.OutputDir, Shape: options.shape(), Fleet: options.Fleet, Check: options.Check, Prune: options.Prune,
		}
		if options.FleetData != nil {
			output.Fleet = cmp.Or(options.Fleet, filepath.Join(options.OutputDir, "fleet"))
		}
		files, err := g.Fleet(ctx, fleet, output, validate.Mode(options.Validation))
		if err != nil {
			return nil, err
		}
		return convertAll(files, func(file folder.File) ClusterFile { return ClusterFile(file) }), nil
	})
}

func (options FleetOptions) shape() folder.Shape {
	shape := folder.Shape{HashTemplates: options.HashTemplates, Secrets: folder.Secrets(options.Secrets)}
	switch {
	case options.GitOps:
		shape.Layout = folder.GitOps
	case options.Plain:
		shape.Layout = folder.Plain
	}
	return shape
}

// readFleet returns the clusters of a file, or of its content if that is not nil. Without either there is one.
func (c *call) readFleet(ctx context.Context, file string, data []byte) (fleet *generate.Fleet, err error) {
	fleet = &generate.Fleet{Shared: c.inputs, Members: []values.Member{{}}, Dir: filepath.Dir(file)}
	if file == "" && data == nil {
		return fleet, nil
	}
	if data == nil {
		data, err = syncx.Await(ctx, func() ([]byte, error) { return fileset.ReadFile(file) })
		if err != nil {
			return nil, fmt.Errorf("fleet: %w", err)
		}
		fleet.Shared.Paths = append(fleet.Shared.Paths, file)
	}
	fleet.Members, err = values.ParseFleet(cmp.Or(file, "fleet"), data)
	return fleet, err
}
