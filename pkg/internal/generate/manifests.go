package generate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/generate/batch"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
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
	files, err := batch.Read(ctx, request.Files, request.Against, request.Stdin)
	if err != nil {
		return nil, err
	}
	hasError := slices.ContainsFunc(files.Gaps, func(gap validate.Finding) bool { return gap.Level == validate.Error })
	if files.Count == 0 && !hasError && !request.mayBeEmpty(files) {
		return nil, fmt.Errorf("there are no objects in %s", message.List(request.Files))
	}
	if request.Mode == validate.Off {
		return validate.NewReport(nil, request.Mode, g.Notify), nil
	}
	files.Outline.AllowDelete = request.AllowDelete
	removals, err := files.Outline.Removals()
	if err != nil {
		return nil, err
	}
	files.Outline = validate.Change{}
	findings := slices.Concat(files.Gaps, files.Findings)
	// What is wrong with the old files must not fail the change that corrects it.
	for _, gap := range files.OldGaps {
		findings = append(findings, validate.Finding{
			Level: validate.Note, Rule: validate.RuleUnchecked, Place: gap.Place, Message: "in the old manifest, " + gap.Message,
		})
	}
	results, err := batch.Map(ctx, files, func(change validate.Change) (verdict, error) {
		result, err := g.checkChange(ctx, change, request)
		inUse := change.RemovedInUse()
		if len(findings)+len(result.Findings)+len(inUse) > 0 {
			validate.HideSecrets(slices.Concat(change.Old, change.New, change.Unlisted), g.Notify)
		}
		return verdict{findings: result.Findings, removedInUse: inUse, addresses: result.Addresses}, err
	})
	return validate.NewReport(g.validator.Keep(slices.Concat(findings, merge(results), removals)), request.Mode, g.Notify), err
}

// A verdict is what stays of a batch.
type verdict struct {
	findings, removedInUse []validate.Finding
	addresses              validate.Addresses
}

// merge returns the findings of some batches, as if they were one. Batches share objects, whose findings count once.
func merge(verdicts []verdict) (findings []validate.Finding) {
	known := map[validate.Finding]bool{}
	var addresses validate.Addresses
	var removedInUse []validate.Finding
	for _, v := range verdicts {
		// A batch has seen only some of the clusters that compete for addresses.
		for _, partial := range v.addresses.Findings() {
			known[partial] = true
		}
		addresses.Add(v.addresses)
		found := slices.DeleteFunc(v.findings, func(finding validate.Finding) bool { return known[finding] })
		for _, finding := range found {
			known[finding] = true
		}
		findings = append(findings, found...)
		for _, finding := range v.removedInUse {
			// Each batch names another user of the object.
			if subject := (validate.Finding{Object: finding.Object, Place: finding.Place}); !known[subject] {
				known[subject], removedInUse = true, append(removedInUse, finding)
			}
		}
	}
	return slices.Concat(findings, addresses.Findings(), removedInUse)
}

// mayBeEmpty reports whether files without objects can be meant, as they are once the last cluster is removed. An empty pipe
// usually means that the command before it failed.
func (r FilesRequest) mayBeEmpty(files *batch.Reader) bool {
	if slices.Contains(r.Files, "-") && len(r.AllowDelete) == 0 {
		return false
	}
	return files.OldCount > 0 || len(r.Against) > 0 && files.HasKustomization
}

// checkChange returns the findings on the objects of a change, and its impact on machines.
func (g *Generator) checkChange(ctx context.Context, change validate.Change, files FilesRequest) (validate.Result, error) {
	defer g.Notify.Debugf(time.Now(), "validation pass: %d objects", len(change.New)+len(change.Unlisted))
	options := render.CRDOptions{FetchPolicy: crdPolicy(files.Mode, resolve.Cached), Set: files.Set, Lenient: true}
	request := validate.Request{
		Objects: change.New, Old: change.Old, CRDs: g.CRDs.Searcher(ctx, options), Core: g.BOM.VersionOf(label.CoreName),
		Policies: func(providers []string) ([]*policy.Policy, error) { return g.policiesFor(ctx, providers) },
		Traits:   func(providers []string) (contract.Traits, error) { return g.traitsOf(ctx, nil, providers) },
	}
	result, err := g.validator.Manifest(ctx, request)
	for _, machines := range result.Machines {
		result.Findings = append(result.Findings, validate.MachineFindings(machines)...)
	}

	if err != nil || len(change.Unlisted) == 0 {
		return result, err
	}
	// Unlisted objects may refer to applied ones, but not the other way round, so they need a run of their own.
	request.Objects, request.Old = slices.Concat(change.New, change.Unlisted), nil
	whole, err := g.validator.Manifest(ctx, request)
	whole.Findings = merge([]verdict{
		{findings: result.Findings, addresses: result.Addresses}, {findings: whole.Findings, addresses: whole.Addresses},
	})
	return whole, err
}
