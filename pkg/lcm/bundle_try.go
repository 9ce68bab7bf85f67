package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The rules of a live test. Their names are part of the output format.
const (
	ruleInstall   = "install"
	ruleAccess    = "core-access"
	ruleDryRun    = "dry-run"
	ruleProvision = "provision"
)

// TestOptions name a bundle to test on a cluster.
type TestOptions struct {
	Target
	BundleSource
	// Values are for the components, and for the plans go over the bundle's example.yaml.
	Values Values
	// Overlays change the components.
	Overlays []string
	// Provision creates a cluster of Plan, waits until it has reached that state, and deletes it.
	Provision ClusterState
	Plan      string
	// NoWait goes on before the controllers are ready. Timeout bounds each wait.
	NoWait  bool
	Timeout time.Duration
	// Confirm is asked before settings change that another installer made.
	Confirm Confirm
}

// TestBundle installs a provider, with the BOM's cert-manager, core and kubeadm, and leaves it
// installed. It asks the server whether core may manage the provider's kinds, and to try every plan.
// The error is for what kept it from testing.
func (c *Client) TestBundle(ctx context.Context, options TestOptions) (*Report, error) {
	return withInputs(ctx, c, ManagementOptions{Values: options.Values, Overlays: options.Overlays}.load, func(op *operation, renderer *render.Renderer) (*Report, error) {
		survey, given, err := op.surveySource(ctx, renderer, options.BundleSource)
		if err = cmp.Or(err, options.Provision.check()); err != nil {
			return nil, err
		}
		client, err := op.connect(ctx, options.Target)
		if err != nil {
			return nil, err
		}
		t := &liveTest{operation: op, TestOptions: options, renderer: renderer, survey: survey, given: given, client: client}
		op.sharedValues = true
		_, err = op.apply(ctx, renderer, append(render.Defaults(renderer.Catalog), survey.Bundle.Provider),
			ApplyOptions{Target: options.Target, NoWait: options.NoWait, Timeout: options.Timeout, Confirm: options.Confirm})
		if t.note(ruleInstall, survey.Bundle.Name, "make the components install and become ready", err); err == nil {
			if err := cmp.Or(client.Rediscover(), t.checkAccess(ctx)); err != nil {
				return nil, err
			}
			t.tryPlans(ctx)
			if options.Provision != "" {
				t.note(ruleProvision, survey.Bundle.Name, "see the logs of the provider's controller", t.provision(ctx))
			}
		}
		report := op.report(t.findings, false)
		report.Rules = t.rules
		return report, ctx.Err()
	})
}

type liveTest struct {
	*operation
	TestOptions
	renderer *render.Renderer
	survey   *render.Survey
	given    values.Layer
	client   *kube.Client

	rules    []string
	findings []validate.Finding
}

// note says that a rule ran, with a finding if err is not nil.
func (t *liveTest) note(rule, object, fix string, err error) {
	if !slices.Contains(t.rules, rule) {
		t.rules = append(t.rules, rule)
	}
	if err != nil {
		t.findings = append(t.findings, validate.Finding{Level: validate.Error, Rule: rule, Object: object, Message: err.Error(), Fix: fix})
	}
}

func (t *liveTest) checkAccess(ctx context.Context) error {
	controllers, err := t.client.List(ctx, kube.Any(kinds.Deployment), "", render.ProviderLabel+"="+label.CoreName)
	if len(controllers) == 0 {
		return cmp.Or(err, errors.New("core has no Deployment, so its service account is not known"))
	}
	namespace, account := controllers[0].GetNamespace(), cmp.Or(controllers[0].Text("spec", "template", "spec", "serviceAccountName"), "default")
	// The controller manager needs a moment to aggregate a new role.
	patience := time.Now().Add(5 * time.Second)
	for _, needed := range conformance.Accesses(t.survey) {
		var denied []string
		err := t.client.Wait(ctx, patience, func() (string, error) {
			denied = nil
			for _, verb := range needed.Verbs {
				allowed, err := t.client.Allowed(ctx, namespace, account, kube.Access{Verb: verb, Group: needed.Group, Resource: needed.Resource})
				if err != nil {
					return "", err
				}
				if !allowed {
					denied = append(denied, verb)
				}
			}
			if len(denied) == 0 || time.Now().After(patience) {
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
		t.note(ruleAccess, needed.Resource+"."+needed.Group, "add a ClusterRole with the label cluster.x-k8s.io/aggregate-to-manager: \"true\"", err)
	}
	return nil
}

func (t *liveTest) render(ctx context.Context, plan string) (*render.Cluster, render.Request, error) {
	// Names of their own keep the test's objects apart from those on the cluster.
	name := values.Layer{}
	name.Put(values.ClusterName, "lcm-test-"+rand.String(5), values.Default)
	request, err := t.renderer.ExampleRequest(ctx, t.survey, plan, name.Over(t.given))
	if err != nil {
		return nil, request, err
	}
	request.Trial, request.Set = false, values.New(name.Over(t.inputs.flags), t.inputs.env, request.Set.All(), t.notify)
	cluster, err := t.renderer.Cluster(ctx, request)
	return cluster, request, err
}

func (t *liveTest) tryPlans(ctx context.Context) {
	for _, plan := range t.survey.Plans {
		cluster, _, err := t.render(ctx, plan.Name)
		if errors.Is(err, values.ErrMissing) {
			t.skip(plan.Name, err.Error())
			continue
		}
		if other := t.otherComponents(cluster); err == nil && other != "" {
			t.skip(plan.Name, "it needs the CRDs of "+other)
			continue
		}
		if err == nil {
			err = workload.DryRunApply(ctx, t.client, cluster.Objects)
		}
		t.note(ruleDryRun, "plan "+plan.Name, "correct the plan, or give the components the feature gates that it needs", err)
	}
}

func (t *liveTest) skip(plan, why string) {
	t.note(ruleDryRun, "", "", nil)
	t.findings = append(t.findings, validate.Finding{Level: validate.Warning, Rule: ruleDryRun, Object: "plan " + plan, Message: "not tried: " + why})
}

// otherComponents returns the bundle's second components file, if a cluster has a kind that only it defines.
func (t *liveTest) otherComponents(cluster *render.Cluster) string {
	installed, _ := kinds.Define(t.survey.Components) // the server has taken these
	for _, file := range t.survey.Files.Names() {
		if cluster == nil || file == t.survey.ComponentsFile || !strings.Contains(file, "components") {
			continue
		}
		crds, _ := render.ReadCRDs(t.survey.Files, file) // `bundle check` judges the file
		for _, crd := range crds {
			kind := kinds.DefinedBy(crd)
			if kinds.Lookup(installed, kind) == nil && slices.ContainsFunc(cluster.Objects, func(object *manifest.Object) bool {
				return object.GroupKind() == kind && !slices.Contains([]string{kinds.CoreGroup, kinds.AddonsGroup, kinds.BootstrapGroup, kinds.ControlPlaneGroup}, kind.Group)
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
	cluster, err := t.create(ctx, t.client, rendered, request, false)
	if cluster == nil {
		return err
	}
	if err == nil {
		err = cluster.Await(ctx, string(t.Provision), deadline(t.Timeout, clusterTimeout))
	}
	// Machines cost money, so they go also after a failure or an interrupt.
	if stays := cluster.Delete(context.WithoutCancel(ctx)); stays != nil {
		return errors.Join(err, stays)
	}
	return errors.Join(err, cluster.AwaitGone(ctx, deadline(t.Timeout, clusterTimeout)))
}
