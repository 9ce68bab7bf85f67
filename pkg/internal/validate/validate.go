// Package validate finds, offline, what an API server and Cluster API's webhooks would refuse, and what would then keep a
// cluster from coming up.
package validate

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// A Validator keeps what it compiles for a schema, so it should serve all manifests of an
// operation. It is safe for concurrent use.
type Validator struct {
	// Skip names the rules whose findings are dropped.
	Skip        []string
	schemas     syncx.Memo[*kinds.Version, *compiled]
	transitions syncx.Memo[*kinds.Version, *cel.Validator]
	payloads    yamldoc.Reuser
}

// A Request asks for the findings on a manifest.
type Request struct {
	Objects []*manifest.Object
	// Old, if not nil, is what the objects replace, and Templates says what becomes of those that change.
	Old       []*manifest.Object
	Templates contract.TemplateRule
	CRDs      kinds.Searcher
	// Core is the version of Cluster API's core, or "".
	Core string
	// Policies, if not nil, returns the policies for a manifest with the kinds of some providers.
	Policies func(providers []string) ([]*policy.Policy, error)
	// Traits, if not nil, returns what the bundles of some providers say of their kinds.
	Traits func(providers []string) (contract.Traits, error)
}

// A check is the validation of one object.
type check struct {
	object *manifest.Object
	// stored is a copy of the object as the server would store it: pruned and defaulted.
	stored *manifest.Object
	// aligned, if not nil, is stored in the API version of the object's other form.
	aligned *manifest.Object
	// old is the check of the object that this one updates, or nil.
	old      *check
	findings []Finding
	// missing holds the required fields that the object lacks.
	missing []string
	keys    keyIndex
	// definition is nil, and provider is "", for a kind without a CRD.
	definition *kinds.Definition
	provider   string
	// unchecked names the providers whose CRDs might have defined the kind, had they been at hand.
	unchecked []string
	// kubeadm is the config that the object gives its nodes, and booted lists the nodes for which that was checked.
	kubeadm *bootstrapv1.KubeadmConfigSpec
	booted  []boot.Node
	// expanded holds the objects of a Cluster's topology. expansion is set on that Cluster, and origin on each of them.
	expanded          []*manifest.Object
	expansion, origin *expansion
}

// Manifest checks each object by itself, then expands the topologies, and then checks how all objects fit together.
func (v *Validator) Manifest(ctx context.Context, request Request) (Result, error) {
	whole, err := v.load(ctx, request.Objects, request.CRDs)
	if err != nil {
		return Result{}, err
	}
	old, err := v.load(ctx, request.Old, request.CRDs)
	if err != nil {
		return Result{}, err
	}
	policies, err := v.policies(request, whole.checks)
	if err != nil {
		return Result{}, err
	}
	var traits contract.Traits
	if request.Traits != nil {
		traits, err = request.Traits(providersOf(whole.checks))
		if err != nil {
			return Result{}, err
		}
	}
	var result Result
	for _, c := range whole.checks {
		// An expanded Cluster has two checks: the made one names its infrastructure and control plane, and the written one is applied.
		if c.expansion == nil && !IsEncrypted(c.object) {
			c.boot(whole)
			c.features(whole, traits)
			c.wiring(whole)
			c.owners(whole)
			c.supportedVersion(request.Core)
			c.network(whole)
			result.Addresses.Add(Addresses{endpoints: c.endpoint(whole), pools: c.poolUses(whole)})
		}
		if c.origin == nil || c.object.GroupKind() != kinds.Cluster {
			c.old = old.asWritten(c.object.Key())
			c.align(webhookContext(ctx), c.old)
			c.update(ctx, v, whole)
			c.policies(ctx, policies, whole)
		}
	}
	result.Findings = v.Keep(slices.Concat(findingsOf(whole.checks), result.Addresses.Findings(), uncheckedKinds(whole.checks),
		removedProtected(old, whole)))
	result.Expanded, result.Unexpanded = expandedObjects(whole.checks)
	if request.Old != nil {
		result.Machines = contract.Machines(old.state(), whole.state(), request.Templates)
	}
	return result, nil
}

// Objects checks each object by itself, and passes over the kinds that it does not know.
func (v *Validator) Objects(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher) ([]Finding, error) {
	checks, err := v.checkEach(ctx, objects, crds, nil)
	if err != nil {
		return nil, err
	}
	checks = slices.DeleteFunc(checks, func(c *check) bool {
		isUnknown := slices.ContainsFunc(c.findings, func(finding Finding) bool { return finding.Rule == RuleUnknownKind })
		return isUnknown && !kinds.IsBuiltin(c.object.GroupKind().Group)
	})
	return v.Keep(findingsOf(checks)), nil
}

// load checks each object by itself, and indexes them with those of their topologies.
func (v *Validator) load(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher) (*index, error) {
	checks, err := v.checkEach(ctx, objects, crds, nil)
	if err != nil {
		return nil, err
	}
	written := newIndex(checks, &v.payloads)
	for _, c := range checks {
		c.excuseTemplates(written)
	}
	var all []*check
	for _, c := range checks {
		c.topology(ctx, written)
		c.references(written)
		made, err := v.checkEach(ctx, c.expanded, crds, c.expansion)
		if err != nil {
			return nil, err
		}
		for _, object := range made {
			object.excuseMissing()
		}
		// The expanded Cluster comes first, so that references lead to it.
		all = append(append(all, made...), c)
	}
	if len(all) == len(checks) {
		return written, nil
	}
	return newIndex(all, &v.payloads), nil
}

// IsEncrypted reports whether SOPS has encrypted an object, of which then only the name is of use.
func IsEncrypted(object *manifest.Object) bool { return object.Text("sops", "mac") != "" }

// Keep returns the findings of the rules that are not skipped.
func (v *Validator) Keep(findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(finding Finding) bool { return slices.Contains(v.Skip, finding.Rule) })
}

// checkEach takes every object through what the API server does with it.
func (v *Validator) checkEach(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher, origin *expansion) ([]*check, error) {
	return syncx.Map(syncx.Cores(), objects, func(object *manifest.Object) (*check, error) {
		c := &check{object: object, stored: object.Copy(), origin: origin}
		if IsEncrypted(object) {
			return c, nil
		}
		if kinds.IsBuiltin(object.GroupKind().Group) {
			c.builtin(ctx)
			return c, nil
		}
		if err := c.custom(ctx, v, crds); err != nil {
			return nil, err
		}
		if hook := webhooks()[object.GroupKind()]; hook != nil {
			hook.admit(webhookContext(ctx), c)
		}
		return c, nil
	})
}

func (v *Validator) policies(request Request, checks []*check) ([]*policy.Policy, error) {
	if request.Policies == nil || slices.Contains(v.Skip, RulePolicy) {
		return nil, nil
	}
	return request.Policies(providersOf(checks))
}

// providersOf returns the providers that define the kinds of some objects.
func providersOf(checks []*check) (providers []string) {
	for _, c := range checks {
		if c.provider != "" && !slices.Contains(providers, c.provider) {
			providers = append(providers, c.provider)
		}
	}
	return providers
}
