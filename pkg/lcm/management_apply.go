package lcm

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ApplyOptions say which providers a management cluster is to have.
type ApplyOptions struct {
	Target
	ManagementOptions
	// DryRun only makes the plan. NoWait returns before the controllers are ready.
	DryRun, NoWait bool
	// Reset forgets the values and overlays of the selected providers' earlier applies.
	Reset bool
	// ForceConflicts allows overwriting fields that someone else has changed. Without it, the error is ErrConflict.
	ForceConflicts bool
	// AllowDowngrade allows a BOM in which a bundle that a selected provider was made with is older or missing.
	// The call still fails, before any change, if the older CRDs cannot read the objects on the cluster.
	AllowDowngrade bool
	// Timeout defaults to ten minutes.
	Timeout time.Duration
	// Confirm is asked before settings change that another installer made.
	Confirm Confirm
}

// A ProviderChange is what an apply does to one provider.
type ProviderChange struct {
	Name string `json:"name"`
	// Action is install, upgrade, downgrade, update or none.
	Action  string         `json:"action"`
	From    string         `json:"from,omitempty"`
	To      string         `json:"to"`
	Objects []ObjectChange `json:"objects"`
	// Drift lists the settings of another installer that change.
	Drift []string `json:"drift,omitempty"`
	// Conflicts name the fields that someone else has changed, and that only ForceConflicts overwrites.
	Conflicts []string `json:"conflicts,omitempty"`
}

// An ObjectChange is what an apply does to one object.
type ObjectChange struct {
	// Action is create, update, replace, prune or restart. A restart replaces a workload's pods.
	Action    string `json:"action"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Reads names, for a restart, the changed Secrets and ConfigMaps that the pods read.
	Reads string `json:"reads,omitempty"`
}

// ApplyManagementCluster installs or upgrades the selected providers to the BOM's versions, with the
// values and overlays of earlier applies under the given ones. It checks everything before the first
// change, and a repeated call finishes an interrupted one. Once there is a plan, it is returned with any error.
func (c *Client) ApplyManagementCluster(ctx context.Context, options ApplyOptions) ([]ProviderChange, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]ProviderChange, error) {
		selection, err := options.selection(ctx, g, call.inputs)
		if err != nil {
			return nil, err
		}
		cluster, err := options.readProviders(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		timeout := cmp.Or(options.Timeout, providerTimeout)
		request := installRequest(g, call.inputs, selection.Providers, options.Validation, options.Confirm, timeout)
		request.Reset, request.DryRun, request.NoWait = options.Reset, options.DryRun, options.NoWait
		request.ForceConflicts, request.AllowDowngrade = options.ForceConflicts, options.AllowDowngrade
		plan, err := cluster.Install(ctx, request)
		if plan == nil {
			return nil, err
		}
		return convertAll(plan.Changes, call.publicProviderChange), err
	})
}

func installRequest(
	g *generate.Generator, in generate.Inputs, providers []*resolve.Provider, validation Validation, confirm Confirm, timeout time.Duration,
) management.Request {
	return management.Request{
		BOM: g.BOM, Providers: providers, Values: in.Sources, Overlays: in.Overlays, Timeout: timeout, Confirm: asking(confirm),
		Render: func(ctx context.Context, selection component.Selection) ([]*component.Component, error) {
			return g.Providers(ctx, selection, validate.Mode(validation))
		},
	}
}

func (c *call) publicProviderChange(change management.Change) ProviderChange {
	public := ProviderChange{
		Name: change.Name, Action: change.Action(), From: change.From, To: change.To, Objects: []ObjectChange{},
	}
	for _, drift := range change.Drift() {
		public.Drift = append(public.Drift, c.notify.Redact(drift.String()))
	}
	for _, conflict := range change.Conflicts() {
		public.Conflicts = append(public.Conflicts, c.notify.Redact(conflict.String()))
	}
	for _, step := range change.Steps {
		if object := step.Object; step.Verb != management.Keep {
			public.Objects = append(public.Objects, ObjectChange{
				Action: string(step.Verb), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
			})
		}
	}
	for _, restart := range change.Restarts {
		workload := restart.Workload
		public.Objects = append(public.Objects, ObjectChange{
			Action: "restart", Kind: workload.GetKind(), Namespace: workload.GetNamespace(), Name: workload.GetName(),
			Reads: strings.Join(restart.Sources, ", "),
		})
	}
	return public
}
