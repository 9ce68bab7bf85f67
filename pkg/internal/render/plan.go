package render

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A plan is a chosen plan with the files that it sees.
type plan struct {
	layout.Plan
	bundle *resolve.Bundle
	files  fileset.Set
	// policy is Local for a ytt plan that is complete without a base on a server.
	policy resolve.FetchPolicy
	// source is set for a plan in a folder of ytt.
	source *yttplan.Source
}

// A LoneTemplate is a plan in one file, outside any bundle: ${VAR} slots, or ytt.
type LoneTemplate struct {
	Name string
	Data []byte
}

var yttLine = regexp.MustCompile(`(?m)^\s*#@ *(load\(|data/values|def |if |for )`)

// PlanName returns the name of the plan that a choice, which may be "", means.
func (r *ClusterRenderer) PlanName(ctx context.Context, provider *resolve.Provider, choice string) (string, error) {
	chosen, err := r.choosePlan(ctx, Request{Provider: provider, Plan: choice})
	if err != nil {
		return "", err
	}
	return chosen.Name, nil
}

func (r *ClusterRenderer) choosePlan(ctx context.Context, request Request) (*plan, error) {
	if r.lone == nil {
		return r.sources.choosePlan(ctx, request.Provider, request.Plan)
	}
	bundle, err := request.Provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	// The provider still gives its schema, classes, overlays and policies.
	files, err := bundle.Files(ctx, resolve.Remote)
	if err != nil {
		return nil, err
	}
	name := r.lone.Name
	chosen := &plan{
		Plan: layout.Plan{Name: name, Template: name}, bundle: bundle, policy: resolve.Remote,
		files: fileset.Set{name: fileset.Bytes(r.lone.Data)}.Over(files),
	}
	text, err := chosen.files.Text(name)
	if err == nil && yttLine.Match(text) {
		chosen.source, err = yttplan.FromFile(name, filepath.Base(name), text)
	}
	return chosen, err
}

// choosePlan finds a plan, and leaves a base on a server alone if the plan does not need it.
func (s *sources) choosePlan(ctx context.Context, provider *resolve.Provider, name string) (*plan, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	name = cmp.Or(name, bundle.Spec.DefaultPlan)
	files, err := bundle.Files(ctx, resolve.Local)
	if err != nil {
		return nil, err
	}
	local := layout.Plans(files, bundle.Name)
	if own, err := layout.ChoosePlan(local, cmp.Or(name, layout.DefaultPlan)); err == nil && own.IsDir() {
		source, err := s.bundleSource(ctx, bundle, own.Dir(), resolve.Local)
		if err != nil || !source.Incomplete() || bundle.BaseRequest == nil {
			return &plan{Plan: own, bundle: bundle, files: files, policy: resolve.Local, source: source}, err
		}
	}
	files, err = bundle.Seek(ctx, layout.TemplateFile(name))
	if err != nil {
		if names := layout.PlanNames(local); len(names) > 0 && name != "" && !slices.Contains(names, name) {
			err = fmt.Errorf("%w\nplan %q is not one of the bundle's own (%s), so it can only be in the base",
				err, name, message.List(names))
		}
		return nil, err
	}
	chosen := &plan{bundle: bundle, files: files, policy: resolve.Remote}
	chosen.Plan, err = layout.ChoosePlan(layout.Plans(files, bundle.Name), name)
	if err != nil {
		return nil, bundle.Wrap(err)
	}
	if chosen.IsDir() {
		chosen.source, err = s.bundleSource(ctx, bundle, chosen.Dir(), resolve.Remote)
	}
	return chosen, err
}
