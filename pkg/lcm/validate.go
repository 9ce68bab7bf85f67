package lcm

import (
	"context"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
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

func (v Validation) check() error {
	if v != "" && v != ValidateOn && v != ValidateStrict && v != ValidateOff {
		return fmt.Errorf("validation %q is none of on, strict and off", v)
	}
	return nil
}

// ValidateOptions name the manifests to check.
type ValidateOptions struct {
	// Files are checked as one manifest. "-" stands for Stdin.
	Files []string
	Stdin io.Reader
	// Values are for the BOM's component overlays that change CRDs.
	Values     Values
	Validation Validation
}

// ValidateManifests checks manifests against the BOM's CRDs, and contacts no cluster. The error is
// for what kept it from checking; the report says whether they pass.
func (c *Client) ValidateManifests(ctx context.Context, options ValidateOptions) (*Report, error) {
	return withInputs(ctx, c, options.Values.load, func(op *operation, renderer *render.Renderer) (*Report, error) {
		if err := options.Validation.check(); err != nil {
			return nil, err
		}
		objects, findings, err := readManifests(options.Files, options.Stdin)
		if err != nil || options.Validation == ValidateOff {
			return op.report(nil, false), err
		}
		crds := renderer.CRDs(ctx, render.CRDOptions{FetchPolicy: options.Validation.reach(resolve.Cached), Set: op.values(), Lenient: true})
		found, err := op.validator.Manifest(ctx, objects, crds)
		return op.report(append(findings, found...), options.Validation == ValidateStrict), err
	})
}

// reach returns how far validation goes for CRDs in a base, given how far the caller went.
func (v Validation) reach(gone resolve.FetchPolicy) resolve.FetchPolicy {
	if v == ValidateStrict {
		return resolve.Remote
	}
	return max(gone, resolve.Cached)
}

func readManifests(files []string, stdin io.Reader) (objects []*manifest.Object, findings []validate.Finding, err error) {
	for _, file := range files {
		var data []byte
		if file == "-" && stdin != nil {
			file = "stdin"
			data, err = fileset.ReadAll(file, stdin)
		} else {
			data, err = fileset.ReadFile(file)
		}
		if err != nil {
			return nil, nil, err
		}
		found, err := manifest.Parse(file, data, func(key *yaml.Node) {
			findings = append(findings, validate.Finding{Level: validate.Error, Rule: validate.RuleDuplicate, Place: fmt.Sprintf("%s:%d", file, key.Line),
				Message: fmt.Sprintf("duplicate key %q; is a --- missing?", key.Value)})
		})
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, found...)
	}
	// An empty pipe usually means that the command before it failed.
	if len(objects) == 0 {
		return nil, nil, fmt.Errorf("there are no objects in %s", message.List(files))
	}
	return objects, findings, nil
}

// judge returns the findings on a rendered cluster.
func (op *operation) judge(ctx context.Context, renderer *render.Renderer, request render.Request, cluster *render.Cluster, mode Validation) (*Report, error) {
	var findings []validate.Finding
	for _, warning := range cluster.Warnings {
		findings = append(findings, validate.Finding{Level: validate.Warning, Rule: validate.RuleOverlay, Message: warning})
	}
	if mode != ValidateOff {
		crds := renderer.CRDs(ctx, render.CRDOptions{Selected: request.Provider, FetchPolicy: mode.reach(cluster.FetchPolicy), Set: request.Set, Lenient: true})
		found, err := op.validator.Manifest(ctx, cluster.Objects, crds)
		if err != nil {
			return nil, err
		}
		for _, finding := range found {
			if cluster.FromTKG && finding.Level == validate.Error {
				if why := tkg.Excuse(finding.Field, finding.Message); why != "" {
					finding.Level, finding.Message = validate.Warning, finding.Message+"; "+why
				}
			}
			findings = append(findings, finding)
		}
	}
	return op.report(findings, mode == ValidateStrict), nil
}

// accept judges a cluster, and enforces the verdict.
func (op *operation) accept(ctx context.Context, renderer *render.Renderer, request render.Request, cluster *render.Cluster, mode Validation) error {
	report, err := op.judge(ctx, renderer, request, cluster, mode)
	if err != nil {
		return err
	}
	return op.enforce(report)
}

// enforce returns a *ValidationError for a report that did not pass, and else passes its warnings on.
func (op *operation) enforce(report *Report) error {
	if !report.Passed {
		return &ValidationError{Report: report}
	}
	for _, finding := range report.Findings {
		op.notify.Warnf("%s", finding)
	}
	return nil
}
