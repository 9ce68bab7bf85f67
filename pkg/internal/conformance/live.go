package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The rules of a live test. Their names are part of the output format.
const (
	ruleInstall   = "install"
	ruleAccess    = "core-access"
	ruleDryRun    = "dry-run"
	ruleProvision = "provision"
)

// A LiveTest says how to test a bundle on a cluster.
type LiveTest struct {
	Client *kube.Client
	// Values are for the components, and for the plans go over the bundle's example.yaml.
	Values values.Sources
	// Install is the request for the components, less its BOM, providers and renderer.
	Install management.Request
	// Provision, if not "", creates a cluster of Plan, waits for that state within Timeout, and deletes it.
	Provision, Plan string
	Timeout         time.Duration
}

type liveTest struct {
	LiveTest
	generator  *generate.Generator
	inspection *render.Inspection

	rules    []string
	findings []validate.Finding
}

// Run installs a provider, with the BOM's cert-manager, core and kubeadm, and leaves it installed. It asks
// the server whether core may manage the provider's kinds, and to try every plan.
func (test LiveTest) Run(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle) (*validate.Report, error) {
	generator := g.WithBOM(g.BOM.With(bundle.Provider))
	inspection, err := generator.Inspector.Inspect(ctx, bundle.Provider, test.Values.Set(g.Notify).All())
	if err != nil {
		return nil, err
	}
	t := &liveTest{LiveTest: test, generator: generator, inspection: inspection}
	err = t.install(ctx)
	t.note(ruleInstall, bundle.Name, "make the components install and become ready", err)
	if err == nil {
		if err := t.Client.Rediscover(); err != nil {
			return nil, err
		}
		if err := t.checkAccess(ctx); err != nil {
			return nil, err
		}
		t.tryPlans(ctx)
		if t.Provision != "" {
			t.note(ruleProvision, bundle.Name, "see the logs of the provider's controller", t.provision(ctx))
		}
	}
	report := validate.NewReport(t.findings, validate.On, g.Notify)
	report.Rules = t.rules
	return report, ctx.Err()
}

func (t *liveTest) install(ctx context.Context) error {
	cluster, err := management.Read(ctx, t.Client)
	if err != nil {
		return err
	}
	request := t.Install
	request.BOM, request.Providers = t.generator.BOM, append(t.generator.BOM.Defaults(), t.inspection.Bundle.Provider)
	request.Render = func(ctx context.Context, selection component.Selection) ([]*component.Component, error) {
		selection.SharesValues = true
		return t.generator.Providers(ctx, selection, validate.On)
	}
	_, err = cluster.Install(ctx, request)
	return err
}

// ran adds a rule to those that the report lists as applied.
func (t *liveTest) ran(rule string) {
	if !slices.Contains(t.rules, rule) {
		t.rules = append(t.rules, rule)
	}
}

// note says that a rule ran, with a finding if err is not nil.
func (t *liveTest) note(rule, object, fix string, err error) {
	t.ran(rule)
	if err != nil {
		t.findings = append(t.findings, validate.Finding{
			Level: validate.Error, Rule: rule, Object: object, Message: message.ForCommandLine(err), Fix: fix,
		})
	}
}

func (t *liveTest) checkAccess(ctx context.Context) error {
	controllers, err := t.Client.List(ctx, kube.Any(kinds.Deployment), "", label.ProviderKey+"="+label.CoreName)
	if err != nil {
		return err
	}
	if len(controllers) == 0 {
		return errors.New("core has no Deployment, so its service account is not known")
	}
	namespace := controllers[0].GetNamespace()
	account := cmp.Or(controllers[0].Text("spec", "template", "spec", "serviceAccountName"), "default")
	// The controller manager needs a moment to aggregate a new role.
	deadline := time.Now().Add(5 * time.Second)
	for _, needed := range Accesses(t.inspection) {
		var denied []string
		err := t.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
			denied = nil
			for _, verb := range needed.Verbs {
				access := kube.Access{Verb: verb, Group: needed.Group, Resource: needed.Resource}
				allowed, err := t.Client.Allowed(ctx, namespace, account, access)
				if err != nil {
					return "", err
				}
				if !allowed {
					denied = append(denied, verb)
				}
			}
			if len(denied) == 0 || time.Now().After(deadline) {
				return "", nil
			}
			return "core's access to " + needed.Resource, nil
		})
		if err != nil && len(denied) == 0 {
			return err
		}
		if len(denied) > 0 {
			err = fmt.Errorf("the service account %s/%s may not %s", namespace, account, message.List(denied))
		}
		t.note(ruleAccess, needed.Resource+"."+needed.Group, "add a ClusterRole with the label "+coreAggregate+`: "true"`, err)
	}
	return nil
}

func (t *liveTest) render(ctx context.Context, plan string) (*render.Cluster, render.Request, error) {
	// Names of their own keep the test's objects apart from those on the cluster.
	name := values.One(values.ClusterName, "lcm-test-"+rand.String(5), values.Default)
	request, err := t.generator.Inspector.ExampleRequest(ctx, t.inspection, plan, name.Over(t.Values.Flags.Over(t.Values.Files)))
	if err != nil {
		return nil, request, err
	}
	request.Trial, request.Set = false, values.New(name.Over(t.Values.Flags), t.Values.Env, request.Set.All(), t.Client.Notify)
	cluster, err := t.generator.Clusters.Render(ctx, request)
	return cluster, request, err
}

func (t *liveTest) tryPlans(ctx context.Context) {
	for _, plan := range t.inspection.Plans {
		cluster, _, err := t.render(ctx, plan.Name)
		if values.IsMissing(err) {
			t.skip(plan.Name, message.ForCommandLine(err))
			continue
		}
		if other := t.otherComponents(cluster); err == nil && other != "" {
			t.skip(plan.Name, "it needs the CRDs of "+other)
			continue
		}
		if err == nil {
			err = apply.DryRun(ctx, t.Client, cluster.Objects)
		}
		t.note(ruleDryRun, "plan "+plan.Name, "correct the plan, or give the components the feature gates that it needs", err)
	}
}

func (t *liveTest) skip(plan, why string) {
	t.ran(ruleDryRun)
	t.findings = append(t.findings, validate.Finding{
		Level: validate.Warning, Rule: ruleDryRun, Object: "plan " + plan, Message: "not tried: " + why,
	})
}

// otherComponents returns the bundle's second components file, if a cluster has a kind that only it defines.
func (t *liveTest) otherComponents(cluster *render.Cluster) string {
	installed, _ := kinds.Define(t.inspection.Components) // the server has taken these
	coreGroups := []string{kinds.CoreGroup, kinds.AddonsGroup, kinds.BootstrapGroup, kinds.ControlPlaneGroup}
	for _, file := range t.inspection.Files.Names() {
		if cluster == nil || file == t.inspection.ComponentsFile || !strings.Contains(file, "components") {
			continue
		}
		crds, _ := render.ReadCRDs(t.inspection.Files, file) // `bundle check` judges the file
		for _, crd := range crds {
			kind := kinds.DefinedBy(crd)
			if kinds.Lookup(installed, kind) == nil && slices.ContainsFunc(cluster.Objects, func(object *manifest.Object) bool {
				return object.GroupKind() == kind && !slices.Contains(coreGroups, kind.Group)
			}) {
				return file
			}
		}
	}
	return ""
}

func (t *liveTest) provision(ctx context.Context) error {
	rendered, request, err := t.render(ctx, t.Plan)
	if err != nil {
		return err
	}
	revision, err := state.NewRevision(rendered.Bundles, rendered.Plan, request.Set, nil, rendered.Objects)
	if err != nil {
		return err
	}
	revision.Traits = rendered.Traits()
	generate := func(apply.Inputs) (apply.Rendered, error) {
		return apply.Rendered{Revision: revision, Set: request.Set}, nil
	}
	change, err := apply.Create(ctx, t.Client, apply.Options{Renderer: apply.Renderer{Generate: generate}})
	if err != nil {
		return err
	}
	err = change.Run(ctx, t.Provision, time.Now().Add(t.Timeout))
	if change.Cluster == nil {
		return err
	}
	// Machines cost money, so they are deleted even after a failure or an interrupt. Only the wait can be cut short.
	wait := ctx.Err() == nil
	if !wait {
		ctx = context.WithoutCancel(ctx)
	}
	deletion, deleteErr := apply.Delete(ctx, t.Client, change.Namespace, change.Name)
	if deleteErr == nil {
		deleteErr = deletion.Run(ctx, wait, time.Now().Add(t.Timeout))
	}
	return errors.Join(err, deleteErr)
}
