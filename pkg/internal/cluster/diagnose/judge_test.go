package diagnose

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// sound is a cluster with a machine in its control plane, a worker, and an add-on.
const sound = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo},
  spec: {infrastructureRef: {apiGroup: acme.io, kind: AcmeCluster, name: demo},
    controlPlaneRef: {apiGroup: acme.io, kind: AcmePlane, name: demo}},
  status: {conditions: [{type: ControlPlaneInitialized, status: "True"}]}}
---
{apiVersion: acme.io/v1, kind: AcmeCluster, metadata: {name: demo}, status: {ready: true}}
---
{apiVersion: acme.io/v1, kind: AcmePlane, metadata: {name: demo}, status: {ready: true},
  spec: {replicas: 1, machineTemplate: {infrastructureRef: {apiGroup: acme.io, kind: AcmeMachineTemplate, name: a}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: cp, ownerReferences: [{uid: AcmePlane/demo}]},
  spec: {infrastructureRef: {apiGroup: acme.io, kind: AcmeMachine, name: cp}},
  status: {nodeRef: {name: cp}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: acme.io/v1, kind: AcmeMachine, metadata: {name: cp, ownerReferences: [{uid: Machine/cp}]}, status: {ready: true}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: md, finalizers: [cluster.x-k8s.io/md]},
  spec: {replicas: 1}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, metadata: {name: md, ownerReferences: [{uid: MachineDeployment/md}]}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: w, finalizers: [machine.cluster.x-k8s.io],
    labels: {cluster.x-k8s.io/deployment-name: md}, ownerReferences: [{uid: MachineSet/md}]},
  spec: {infrastructureRef: {apiGroup: acme.io, kind: AcmeMachine, name: w},
    bootstrap: {dataSecretName: w, configRef: {apiGroup: acme.io, kind: AcmeConfig, name: w}}},
  status: {nodeRef: {name: w}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: acme.io/v1, kind: AcmeMachine, metadata: {name: w, finalizers: [acme.io/vm], ownerReferences: [{uid: Machine/w}]},
  status: {ready: true}}
---
{apiVersion: acme.io/v1, kind: AcmeConfig, metadata: {name: w}, status: {ready: true}}
`

const addons = `
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: cni}, spec: {resources: [{kind: Secret, name: a}]}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSetBinding, metadata: {name: demo},
  spec: {bindings: [{clusterResourceSetName: cni, resources: [{kind: Secret, name: a, applied: true}]}]}}
---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: csi},
  status: {conditions: [{type: Ready, status: "False", reason: HelmInstallOrUpgradeFailed, message: on another cluster}]}}
---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmReleaseProxy, metadata: {name: csi, ownerReferences: [{uid: HelmChartProxy/csi}]},
  status: {conditions: [{type: Ready, status: "True"}]}}
`

const pool = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: p, finalizers: [cluster.x-k8s.io/p]},
  status: {replicas: 1, readyReplicas: 1},
  spec: {replicas: 1, template: {spec: {infrastructureRef: {apiGroup: acme.io, kind: AcmePool, name: p}}}}}
---
{apiVersion: acme.io/v1, kind: AcmePool, metadata: {name: p}}
`

// start is when everything in a test happens.
const start = "2030-01-01T00:00:00Z"

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		object.SetUID(types.UID(object.String()))
		object.SetNamespace("team")
		object.Put(start, "metadata", "creationTimestamp")
	}
	return objects
}

// factsOf returns the facts of some objects after edits, each of the form "KIND/NAME DOTTED.PATH YAML".
func factsOf(t *testing.T, text string, edits ...string) *Facts {
	t.Helper()
	f := &Facts{objects: parse(t, text), secrets: new(message.Notifier)}
	for _, edit := range edits {
		parts := strings.SplitN(edit, " ", 3)
		value := parse(t, "{apiVersion: v1, kind: A, metadata: {name: a}, value: "+parts[2]+"}")[0].Object["value"]
		f.named(parts[0]).Put(value, strings.Split(parts[1], ".")...)
	}
	for _, object := range f.objects {
		for _, path := range conditionLists {
			for _, fields := range object.Maps(path...) {
				fields["lastTransitionTime"] = start
			}
		}
	}
	return f
}

func (f *Facts) named(name string) *manifest.Object {
	return f.objects[slices.IndexFunc(f.objects, func(object *manifest.Object) bool { return object.String() == name })]
}

func (f *Facts) judgeAfter(age time.Duration) Diagnosis {
	f.now = createdAt(f.cluster()).Add(age)
	return f.Judge(StuckAfter)
}

func summary(findings []Finding) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, fmt.Sprint(finding.Cause, " ", finding.Object))
	}
	return strings.Join(lines, ", ")
}

// Edits that several cases share.
const (
	noNode     = "Machine/w status {conditions: [{type: Ready, status: 'False'}]}"
	noData     = "Machine/w spec.bootstrap.dataSecretName null"
	booting    = "AcmeMachine/w status {conditions: [{type: Ready, status: 'False', severity: Warning, reason: InstanceNotReady}]}"
	noNetwork  = " status.conditions [{type: NodeReady, status: 'False', message: 'reason:NetworkPluginNotReady'}]"
	deleted    = " metadata.deletionTimestamp '" + start + "'"
	notApplied = "ClusterResourceSetBinding/demo spec.bindings []"
)

func lack(from, kind, user string) func(*testing.T, *Facts) {
	return func(_ *testing.T, f *Facts) {
		reference := missing{from: f.named(from), to: manifest.Key{Name: "gone"}}
		reference.to.Kind = kind
		if user != "" {
			reference.user = f.named(user)
		}
		f.missing = append(f.missing, reference)
	}
}

func warn(at string) func(*testing.T, *Facts) {
	return func(t *testing.T, f *Facts) {
		f.events = parse(t, `{apiVersion: v1, kind: Event, metadata: {name: a}, type: Warning, reason: FailedCreate, message: no quota,
  involvedObject: {uid: AcmeMachine/w}, lastTimestamp: "`+at+`"}`)
	}
}

var judgeCases = []struct {
	name  string
	more  string
	edits []string
	also  func(*testing.T, *Facts)
	// want is what is found after an hour, and evidence a part of the first finding's.
	want, evidence string
	// isCertain says that it is found after 10 seconds too. Otherwise it is in progress then.
	isCertain bool
}{
	{name: "sound"},
	{name: "sound with add-ons and a pool", more: addons + "---" + pool},
	{name: "sound and managed", edits: []string{"AcmePlane/demo spec {}", "Machine/cp metadata.ownerReferences []"}},
	{name: "a Secret that a sound object may not need", also: lack("AcmeCluster/demo", "Secret", "AcmeCluster/demo")},
	{name: "a warning on a sound machine", also: warn("2030-01-01T00:59:00Z")},
	{name: "a pause hides the rest", edits: []string{"Cluster/demo spec.paused true", noNode},
		want: "paused Cluster/demo", isCertain: true},
	{name: "a paused machine", edits: []string{noNode, booting, "AcmeMachine/w metadata.annotations {cluster.x-k8s.io/paused: ''}"},
		want: "paused AcmeMachine/w", isCertain: true},
	{name: "not taken up", edits: []string{"AcmeCluster/demo status {ready: false}"}, want: "controller-not-running AcmeCluster/demo"},
	{name: "managed by another program", want: "not-provisioned AcmeCluster/demo",
		edits: []string{"AcmeCluster/demo status {}", "AcmeCluster/demo metadata.annotations {cluster.x-k8s.io/managed-by: x}"}},
	{name: "a change not taken up", want: "controller-not-running MachineDeployment/md", evidence: "latest change",
		edits: []string{"MachineDeployment/md metadata.generation 2", "MachineDeployment/md status.observedGeneration 1"}},
	{name: "a controller's pod", want: "controller-not-running Deployment/acme", evidence: "ErrImagePull", isCertain: true,
		also: func(t *testing.T, f *Facts) {
			deployment := parse(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: acme}}")[0]
			f.down = []management.Controller{{Deployment: deployment, Outage: "ErrImagePull", IsCertain: true}}
		}},
	{name: "a missing template", also: lack("MachineDeployment/md", "AcmeMachineTemplate", ""),
		want: "missing-reference MachineDeployment/md", evidence: "AcmeMachineTemplate/gone", isCertain: true},
	{name: "a missing identity explains an error", also: lack("AcmeCluster/demo", "AcmeIdentity", "AcmeCluster/demo"),
		edits: []string{"AcmeCluster/demo status {failureMessage: no login}"}, want: "missing-reference AcmeCluster/demo", isCertain: true},
	{name: "a topology", want: "topology-failed Cluster/demo",
		edits: []string{"Cluster/demo status.conditions [{type: TopologyReconciled, status: 'False', reason: ReconcileFailed}]"}},
	{name: "a hook holds a topology", want: "rollout-stalled Cluster/demo", evidence: "hooks are blocking", edits: []string{
		"Cluster/demo spec.topology {classRef: {name: a}}",
		"Cluster/demo status.conditions [{type: TopologyReconciled, status: 'False', message: hooks are blocking}]"}},
	{name: "a failure", edits: []string{noNode, "AcmeMachine/w status {failureReason: CreateError, failureMessage: no such image}"},
		want: "provider-error AcmeMachine/w", evidence: "CreateError: no such image", isCertain: true},
	{name: "the older contract's condition says more", want: "provider-error AcmeMachine/w", evidence: "no quota", isCertain: true,
		edits: []string{noNode, `AcmeMachine/w status {
  conditions: [{type: VM, status: 'False', reason: InternalError, message: Please check controller logs for errors}],
  deprecated: {v1beta1: {conditions: [{type: VM, status: 'False', severity: Error, message: no quota}]}}}`}},
	{name: "a warning", edits: []string{noNode, booting}, also: warn("2030-01-01T00:59:00Z"),
		want: "provider-error AcmeMachine/w", evidence: "no quota"},
	{name: "an old warning", edits: []string{noNode, booting}, also: warn(start), want: "not-provisioned AcmeMachine/w"},
	{name: "a lost instance", want: "provider-error AcmeMachine/w", isCertain: true, edits: []string{
		"AcmeMachine/w status.conditions [{type: Ready, status: 'False', severity: Error, reason: InstanceTerminated}]",
		"Machine/w status.conditions [{type: NodeReady, status: Unknown}]"}},
	{name: "a managed control plane before its stand-in", want: "provider-error AcmePlane/demo", isCertain: true, edits: []string{
		"AcmeCluster/demo status {}", "AcmePlane/demo spec {}",
		"AcmePlane/demo status {conditions: [{type: Ready, status: 'False', severity: Error}]}"}},
	{name: "a pool", more: pool, want: "provider-error AcmePool/p", isCertain: true,
		edits: []string{"MachinePool/p status.readyReplicas 0", "AcmePool/p status {failureMessage: no quota}"}},
	{name: "a pool's nodes", more: pool, want: "node-not-joined MachinePool/p",
		edits: []string{"MachinePool/p status.readyReplicas 0", "MachinePool/p spec.providerIDList [a]",
			"AcmePool/p status {ready: true}"}},
	{name: "no bootstrap data", want: "bootstrap-failed AcmeConfig/w", edits: []string{noNode, noData,
		"AcmeConfig/w status {conditions: [{type: DataSecretAvailable, status: 'False', message: Failed to prepare spec.files}]}"}},
	{name: "a command fails", want: "bootstrap-failed AcmeMachine/w", isCertain: true,
		edits: []string{noNode, "AcmeMachine/w status {conditions: [{type: BootstrapCompleted, status: 'False', reason: Failed}]}"}},
	{name: "workers only wait for the first machine", want: "node-not-joined Machine/cp", edits: []string{noNode, noData,
		"AcmeConfig/w status {}", "Machine/cp status.nodeRef null", "Cluster/demo status.conditions [{type: Ready, status: 'False'}]"}},
	{name: "an unread machine", want: "not-provisioned Machine/w", evidence: "InfrastructureReady", edits: []string{
		"Machine/w spec.infrastructureRef.name unread", `Machine/w status {conditions: [{type: InfrastructureReady, status: 'False'},
  {type: NodeHealthy, status: Unknown, reason: InspectionFailed, message: Waiting for a provider ID}]}`}},
	{name: "an unread infrastructure", want: "provider-error Cluster/demo", evidence: "no quota", edits: []string{
		"Cluster/demo spec.infrastructureRef.name unread",
		"Cluster/demo status.conditions [{type: InfrastructureReady, status: 'False', reason: InternalError, message: no quota}]"}},
	{name: "no node", edits: []string{noNode}, want: "node-not-joined Machine/w"},
	{name: "no CNI, said once", edits: []string{"Machine/w" + noNetwork, "Machine/cp" + noNetwork}, want: "no-cni Machine/cp"},
	{name: "the CNI's add-on", more: addons, edits: []string{"Machine/w" + noNetwork, notApplied},
		want: "addon-failed ClusterResourceSet/cni, no-cni Machine/w", evidence: "Secret/a"},
	{name: "a chart", more: addons, want: "addon-failed HelmReleaseProxy/csi", evidence: "no such chart", edits: []string{
		"HelmReleaseProxy/csi status.conditions [{type: Ready, status: 'False', reason: HelmInstallFailed, message: no such chart}]"}},
	{name: "an unread binding", more: addons, edits: []string{notApplied}, also: func(_ *testing.T, f *Facts) { f.isBindingUnread = true }},
	{name: "a silent node", edits: []string{"Machine/w status.conditions [{type: NodeHealthy, status: Unknown}]"},
		want: "node-unhealthy Machine/w"},
	{name: "a silent API server", want: "api-server-unreachable Cluster/demo", edits: []string{
		"Machine/w status.conditions [{type: NodeHealthy, status: Unknown}]",
		"Cluster/demo status.conditions [{type: RemoteConnectionProbe, status: 'False'}]"}},
	{name: "an etcd member", edits: []string{"Machine/cp status.conditions [{type: EtcdMemberHealthy, status: 'False'}]"},
		want: "control-plane-blocked Machine/cp"},
	{name: "etcd as a whole", edits: []string{"AcmePlane/demo status.conditions [{type: EtcdClusterHealthy, status: 'False'}]"},
		want: "control-plane-blocked AcmePlane/demo"},
	{name: "a preflight check", want: "control-plane-blocked AcmePlane/demo", evidence: "certificates", edits: []string{
		"AcmePlane/demo spec.replicas 3", "MachineDeployment/md spec.replicas 2",
		"AcmePlane/demo status.conditions [{type: ScalingUp, status: 'True', message: 'Scaling up is blocked because: certificates'}]"}},
	{name: "a preflight check of the older contract", want: "control-plane-blocked AcmePlane/demo",
		edits: []string{"AcmePlane/demo spec.replicas 3"}, also: func(t *testing.T, f *Facts) {
			f.events = parse(t, `{apiVersion: v1, kind: Event, metadata: {name: a}, type: Warning, message: Waiting for preflight checks,
  involvedObject: {uid: AcmePlane/demo}, lastTimestamp: "2030-01-01T00:59:00Z"}`)
		}},
	{name: "an outdated machine without a node", edits: []string{"Machine/cp status {conditions: [{type: UpToDate, status: 'False'}]}"},
		want: "control-plane-blocked Machine/cp", evidence: "never had a node"},
	{name: "a budget", want: "drain-blocked Machine/w", evidence: "budget web", edits: []string{"Machine/w" + deleted,
		"Machine/w status.conditions [{type: Deleting, status: 'True', reason: DrainingNode, message: The disruption budget web}]"}},
	{name: "a hook", want: "deletion-held Machine/w", evidence: "/backup", edits: []string{"Machine/w" + deleted,
		"Machine/w metadata.annotations {pre-drain.delete.hook.machine.cluster.x-k8s.io/backup: x}",
		"Machine/w status.conditions [{type: Deleting, status: 'True', reason: WaitingForPreDrainHook}]"}},
	{name: "the last finalizer of a cluster", want: "deletion-held AcmeMachine/w", evidence: "acme.io/vm",
		edits: []string{"Cluster/demo" + deleted, "MachineDeployment/md" + deleted, "Machine/w" + deleted, "AcmeMachine/w" + deleted}},
	{name: "a deletion fails", want: "provider-error AcmeMachine/w", edits: []string{"Machine/w" + deleted, "AcmeMachine/w" + deleted,
		"AcmeMachine/w status.conditions [{type: Ready, status: 'False', severity: Warning, reason: DeletingFailed}]"}},
	{name: "OnDelete", want: "rollout-stalled MachineDeployment/md", evidence: "OnDelete", isCertain: true, edits: []string{
		"MachineDeployment/md spec.rollout.strategy.type OnDelete", "Machine/w status.conditions [{type: UpToDate, status: 'False'}]"}},
	{name: "an unfinished change", also: func(_ *testing.T, f *Facts) { f.unfinished = f.cluster() },
		want: "unfinished-change Cluster/demo"},
}

func TestJudge(t *testing.T) {
	for _, test := range judgeCases {
		t.Run(test.name, func(t *testing.T) {
			f := factsOf(t, strings.TrimSuffix(sound+"---"+test.more, "---"), test.edits...)
			if test.also != nil {
				test.also(t, f)
			}
			late := f.judgeAfter(time.Hour)
			if got := summary(late.Findings); got != test.want || len(late.InProgress) > 0 {
				t.Fatalf("got %q and in progress %q, want %q", got, summary(late.InProgress), test.want)
			}
			if test.want == "" {
				return
			}
			first := late.Findings[0]
			if !strings.Contains(first.Evidence, test.evidence) || first.Next.CommandLine == "" || first.Next.API == "" {
				t.Errorf("got %+v, want %q in the evidence, and a next step", first, test.evidence)
			}
			early := f.judgeAfter(10 * time.Second)
			if (len(early.Findings) > 0) != test.isCertain || !test.isCertain && early.InProgress == nil {
				t.Errorf("after 10 seconds got %q, and in progress %q", summary(early.Findings), summary(early.InProgress))
			}
		})
	}
}

func TestExplain(t *testing.T) {
	timedOut := errors.New("timed out")
	f := factsOf(t, sound, noNode)
	f.unfinished = f.cluster()
	for age, want := range map[time.Duration]string{
		time.Minute: "timed out\nStill in progress: Machine/w: ", time.Hour: "timed out\nCause (node-not-joined): Machine/w: ",
	} {
		err := f.judgeAfter(age).Explain(timedOut)
		if !errors.Is(err, timedOut) || !strings.HasPrefix(err.Error(), want) || len(message.Hints(err)) != 1 {
			t.Errorf("after %v got %v with %v", age, err, message.Hints(err))
		}
	}
}

func TestCausesAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []Cause
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllSubmatch(page, -1) {
		listed = append(listed, Cause(row[1]))
	}
	if !slices.Equal(listed, causes) {
		t.Errorf("the page lists %v, want %v", listed, causes)
	}
}
