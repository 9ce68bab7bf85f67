package generate

import (
	"context"
	"fmt"
	"io"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// ValidateFiles checks files and folders as one manifest, and as an update of those in against. "-" stands for stdin, if
// that is not nil.
func (g *Generator) ValidateFiles(
	ctx context.Context, files, against []string, stdin io.Reader, set *values.Set, mode validate.Mode,
) (*validate.Report, error) {
	if err := mode.Check(); err != nil {
		return nil, err
	}
	objects, findings, err := readManifests(ctx, files, stdin)
	// An empty pipe usually means that the command before it failed.
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("there are no objects in %s", message.List(files))
	}
	var old []*manifest.Object
	if err == nil {
		old, _, err = readManifests(ctx, against, stdin)
	}
	if err != nil || mode == validate.Off {
		return validate.NewReport(nil, mode, g.Notify), err
	}
	crds := g.CRDs.Searcher(ctx, render.CRDOptions{FetchPolicy: crdPolicy(mode, resolve.Cached), Set: set, Lenient: true})
	policies := func(providers []string) ([]*policy.Policy, error) { return g.policiesFor(ctx, providers, set) }
	traits := func(providers []string) (contract.Traits, error) { return g.traitsOf(ctx, nil, providers) }
	result, err := g.validator.Manifest(ctx, validate.Request{Objects: objects, Old: old, CRDs: crds, Policies: policies, Traits: traits})
	findings = append(findings, result.Findings...)
	for _, change := range result.Machines {
		findings = append(findings, validate.MachineFindings(change)...)
	}
	return validate.NewReport(g.validator.Keep(findings), mode, g.Notify), err
}
