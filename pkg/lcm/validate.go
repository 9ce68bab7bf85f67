package lcm

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Validation says which findings fail an operation. The zero value is ValidateOn.
type Validation string

// The modes of validation.
const (
	// ValidateOn fails on errors.
	ValidateOn Validation = "on"
	// ValidateStrict fails on warnings too, and fetches every base that the checks need.
	ValidateStrict Validation = "strict"
	// ValidateOff runs no checks.
	ValidateOff Validation = "off"
)

// ValidateOptions name the manifests to check.
type ValidateOptions struct {
	// Files, and the manifests in those that are folders, are checked as one manifest. "-" stands for Stdin.
	// A file that its folder's kustomization does not reach is checked too, but does not count as applied.
	Files []string
	// Against holds the files and folders that they replace. Each change is then judged as an update too.
	Against []string
	// AllowDelete names the clusters that Against has and Files may lack, as NAME or NAMESPACE/NAME. Any other cluster that
	// disappears is a warning. Removing a protected cluster is an error even if it is named.
	AllowDelete []string
	Stdin       io.Reader
	// Values are for the BOM's component overlays that change CRDs.
	Values     Values
	Validation Validation
}

// ValidateManifests checks manifests against the BOM's CRDs, and contacts no cluster. The error is
// for what kept it from checking; the report says whether they pass.
func (c *Client) ValidateManifests(ctx context.Context, options ValidateOptions) (*Report, error) {
	if options.Values.readsStdin() && slices.Contains(slices.Concat(options.Files, options.Against), stdinName) {
		return nil, errStdinTwice
	}
	if len(options.AllowDelete) > 0 && len(options.Against) == 0 {
		return nil, errors.New("AllowDelete goes with Against")
	}
	return withBOM(ctx, c, options.Values.load, func(call *call, g *generate.Generator) (*Report, error) {
		return publicReport(g.ValidateFiles(ctx, generate.FilesRequest{
			Files: options.Files, Against: options.Against, AllowDelete: options.AllowDelete, Stdin: options.Stdin,
			Set: call.inputs.Set(call.notify), Mode: validate.Mode(options.Validation),
		}))
	})
}
