package generate

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// A FilesRequest names manifests to check. "-" stands for Stdin, if that is not nil.
type FilesRequest struct {
	// Files are checked as one manifest, and as an update of those in Against. Both may hold folders.
	Files, Against []string
	// AllowDelete names the clusters that the update may remove.
	AllowDelete []string
	Stdin       io.Reader
	Set         *values.Set
	Mode        validate.Mode
}

// ValidateFiles returns the verdict on files and folders.
func (g *Generator) ValidateFiles(ctx context.Context, request FilesRequest) (*validate.Report, error) {
	if err := request.Mode.Check(); err != nil {
		return nil, err
	}
	current, err := readManifests(ctx, request.Files, request.Stdin)
	if err != nil {
		return nil, err
	}
	old, err := readManifests(ctx, request.Against, request.Stdin)
	if err != nil {
		return nil, err
	}
	hasError := slices.ContainsFunc(current.gaps, func(gap validate.Finding) bool { return gap.Level == validate.Error })
	if len(current.applied)+len(current.unlisted) == 0 && !hasError && !request.mayBeEmpty(old, current) {
		return nil, fmt.Errorf("there are no objects in %s", message.List(request.Files))
	}
	if request.Mode == validate.Off {
		return validate.NewReport(nil, request.Mode, g.Notify), nil
	}
	change := validate.Change{Old: old.applied, New: current.applied, Unlisted: current.unlisted, AllowDelete: request.AllowDelete}
	removals, err := change.Removals()
	if err != nil {
		return nil, err
	}
	// What is wrong with the old files must not fail the change that corrects it.
	for i, gap := range old.gaps {
		old.gaps[i] = validate.Finding{
			Level: validate.Note, Rule: validate.RuleUnchecked, Place: gap.Place, Message: "in the old manifest, " + gap.Message,
		}
	}
	checked, err := g.checkChange(ctx, change, request)
	findings := g.validator.Keep(slices.Concat(current.gaps, current.findings, old.gaps, checked, removals))
	if len(findings) > 0 {
		validate.HideSecrets(slices.Concat(change.Old, change.New, change.Unlisted), g.Notify)
	}
	return validate.NewReport(findings, request.Mode, g.Notify), err
}

// mayBeEmpty reports whether files without objects can be meant, as they are once the last cluster is removed. An empty pipe
// usually means that the command before it failed.
func (r FilesRequest) mayBeEmpty(old, current *manifests) bool {
	if slices.Contains(r.Files, "-") && len(r.AllowDelete) == 0 {
		return false
	}
	return len(old.applied) > 0 || len(r.Against) > 0 && current.hasKustomization
}

// checkChange returns the findings on the objects of a change, and its impact on machines.
func (g *Generator) checkChange(ctx context.Context, change validate.Change, files FilesRequest) ([]validate.Finding, error) {
	options := render.CRDOptions{FetchPolicy: crdPolicy(files.Mode, resolve.Cached), Set: files.Set, Lenient: true}
	request := validate.Request{
		Objects: change.New, Old: change.Old, CRDs: g.CRDs.Searcher(ctx, options),
		Policies: func(providers []string) ([]*policy.Policy, error) { return g.policiesFor(ctx, providers) },
		Traits:   func(providers []string) (contract.Traits, error) { return g.traitsOf(ctx, nil, providers) },
	}
	result, err := g.validator.Manifest(ctx, request)
	findings := result.Findings
	for _, machines := range result.Machines {
		findings = append(findings, validate.MachineFindings(machines)...)
	}
	if err != nil || len(change.Unlisted) == 0 {
		return findings, err
	}
	// Unlisted objects may refer to applied ones, but not the other way round, so they need a run of their own.
	known := map[validate.Finding]bool{}
	for _, finding := range findings {
		known[finding] = true
	}
	request.Objects, request.Old = slices.Concat(change.New, change.Unlisted), nil
	result, err = g.validator.Manifest(ctx, request)
	return append(findings, slices.DeleteFunc(result.Findings, func(finding validate.Finding) bool { return known[finding] })...), err
}
