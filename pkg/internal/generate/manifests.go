package generate

import (
	"context"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// ValidateFiles checks files as one manifest against the BOM's CRDs. "-" stands for stdin, if that is not nil.
func (g *Generator) ValidateFiles(ctx context.Context, files []string, stdin io.Reader, set *values.Set, mode validate.Mode,
) (*validate.Report, error) {
	if err := mode.Check(); err != nil {
		return nil, err
	}
	objects, findings, err := readManifests(ctx, files, stdin)
	if err != nil || mode == validate.Off {
		return validate.NewReport(nil, mode, g.Notify), err
	}
	crds := g.CRDs.Searcher(ctx, render.CRDOptions{FetchPolicy: crdPolicy(mode, resolve.Cached), Set: set, Lenient: true})
	policies := func(providers []string) ([]*policy.Policy, error) {
		overlays, err := g.Clusters.OverlayBundles(ctx, providers, set)
		if err != nil {
			return nil, err
		}
		return g.policiesOf(ctx, overlays, providers)
	}
	result, err := g.validator.Manifest(ctx, validate.Request{Objects: objects, CRDs: crds, Policies: policies})
	return validate.NewReport(append(g.validator.Keep(findings), result.Findings...), mode, g.Notify), err
}

// readDocuments parses a file, and returns its name for messages.
func readDocuments(ctx context.Context, file string, stdin io.Reader) (string, []*yaml.Node, error) {
	read := func() ([]byte, error) { return fileset.ReadFile(file) }
	if file == "-" && stdin != nil {
		file, read = "stdin", func() ([]byte, error) { return fileset.ReadAll(file, stdin) }
	}
	data, err := syncx.Await(ctx, read)
	if err != nil {
		return file, nil, err
	}
	roots, err := yamldoc.Read(file, data)
	return file, roots, err
}

func readManifests(ctx context.Context, files []string, stdin io.Reader) (objects []*manifest.Object, findings []validate.Finding, err error) {
	var budget yamldoc.Budget
	for _, file := range files {
		file, roots, err := readDocuments(ctx, file, stdin)
		if err == nil {
			err = budget.Spend(file, roots)
		}
		if err != nil {
			return nil, nil, err
		}
		found, err := manifest.FromNodes(file, roots, func(key *yaml.Node) {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: validate.RuleDuplicate, Place: fmt.Sprintf("%s:%d", file, key.Line),
				Message: fmt.Sprintf("duplicate key %q; is a --- missing?", key.Value),
			})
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
