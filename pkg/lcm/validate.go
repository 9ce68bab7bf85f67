package lcm

import (
	"context"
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
	Files []string
	// Against holds the files and folders that they replace. Each change is then judged as an update too.
	Against []string
	Stdin   io.Reader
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
	return withBOM(ctx, c, options.Values.load, func(call *call, g *generate.Generator) (*Report, error) {
		set := call.inputs.Set(call.notify)
		return publicReport(g.ValidateFiles(ctx, options.Files, options.Against, options.Stdin, set, validate.Mode(options.Validation)))
	})
}
