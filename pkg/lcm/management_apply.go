package lcm

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ApplyOptions say which providers a management cluster is to have.
type ApplyOptions struct {
	Target
	ManagementOptions
	// DryRun only makes the plan. NoWait returns before the controllers are ready.
	DryRun, NoWait bool
	// Reset forgets the values and overlays of the selected providers' earlier applies.
	Reset bool
	// Timeout defaults to ten minutes.
	Timeout time.Duration
	// Confirm is asked before settings change that another installer made.
	Confirm Confirm
}

// A ProviderChange is what an apply does to one provider.
type ProviderChange struct {
	Name string `json:"name"`
	// Action is install, upgrade, update or none.
	Action  string         `json:"action"`
	From    string         `json:"from,omitempty"`
	To      string         `json:"to"`
	Objects []ObjectChange `json:"objects"`
	// Drift lists the settings of another installer that change.
	Drift []string `json:"drift,omitempty"`
}

// An ObjectChange is what an apply does to one object.
type ObjectChange struct {
	// Action is create, update, replace or prune.
	Action    string `json:"action"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ApplyManagementCluster installs or upgrades the selected providers to the BOM's versions, with the
// values and overlays of earlier applies under the given ones. It checks everything before the first
// change, and a repeated call finishes an interrupted one.
func (c *Client) ApplyManagementCluster(ctx context.Context, options ApplyOptions) ([]ProviderChange, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]ProviderChange, error) {
		providers, err := op.selectProviders(renderer.Catalog, options.ManagementOptions)
		if err != nil {
			return nil, err
		}
		return op.apply(ctx, renderer, providers, options)
	})
}

func (op *operation) apply(ctx context.Context, renderer *render.Renderer, providers []*resolve.Provider, options ApplyOptions) ([]ProviderChange, error) {
	cluster, err := op.management(ctx, options.Target)
	if err != nil {
		return nil, err
	}
	providers = slices.DeleteFunc(providers, func(provider *resolve.Provider) bool {
		leaves := provider.Type() == label.CertManager && cluster.SkipCertManager(provider.Version)
		if leaves {
			op.notify.Stepf("Using the cluster's own cert-manager.")
			health, err := cluster.Health(ctx)
			if _, runs := health[label.CertManagerName]; err == nil && !runs {
				op.notify.Warnf("cert-manager has CRDs but no Deployment, so the providers may get no certificates; if it was removed, delete its CRDs, and lcm installs it")
			}
		}
		return leaves
	})
	components, kept, err := op.renderKept(ctx, renderer, cluster, providers, options)
	if err != nil {
		return nil, err
	}
	plan, err := cluster.Plan(ctx, components, kept.Secret(recordNamespace, recordName))
	if err != nil {
		return nil, err
	}
	changes, drift := publicChanges(plan)
	if options.DryRun {
		return changes, nil
	}
	if len(drift) > 0 {
		question := "These settings were made without lcm, and the given values do not keep them:\n  " + strings.Join(drift, "\n  ") + "\nChange them?"
		if err := ask(options.Confirm, question); err != nil {
			return nil, err
		}
	}
	end := deadline(options.Timeout, providerTimeout)
	if err = cluster.Run(ctx, plan, end); err == nil && !options.NoWait {
		err = cluster.Await(ctx, plan, end)
	}
	return changes, err
}

func (op *operation) management(ctx context.Context, target Target) (*management.Cluster, error) {
	client, err := op.connect(ctx, target)
	if err != nil {
		return nil, err
	}
	return management.Read(ctx, client)
}

func publicChanges(plan *management.Plan) (changes []ProviderChange, drift []string) {
	for _, change := range plan.Changes {
		public := ProviderChange{Name: change.Name, Action: change.Action(), From: change.From, To: change.To, Drift: change.Drift, Objects: []ObjectChange{}}
		for _, step := range change.Steps {
			if object := step.Object; step.Verb != management.Keep {
				public.Objects = append(public.Objects, ObjectChange{Action: string(step.Verb), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()})
			}
		}
		changes, drift = append(changes, public), append(drift, change.Drift...)
	}
	return changes, drift
}
