package pools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

func TestParse(t *testing.T) {
	const (
		everyField        = `[{name: a, min: 0, max: 3, labels: {v: 1.10}, taints: "a:NoSchedule", values: {v: 1.30, l: [a]}}]`
		everyFieldEncoded = `[{"name": "a", "min": 0, "max": 3, ` +
			`"labels": {"v": "1.10"}, "taints": ["a:NoSchedule"], "values": {"l": ["a"], "v": "1.30"}}]`
	)
	for text, want := range map[string]string{
		"":                                 "[]",
		"- Name: a\r\n  REPLICAS: '2'\r\n": `[{"name": "a", "replicas": 2}]`,
		everyField:                         everyFieldEncoded,

		"gpu":                                      "must be a list",
		"[gpu]":                                    "a pool is a map",
		"[{name: a, replica: 2}]":                  `did you mean "replicas"`,
		"[{name: a}, {name: a}]":                   "taken by an earlier pool",
		"[{name: A}]":                              "lower case",
		"[{name: a, replicas: -1}]":                "whole number",
		"[{name: a, min: 1}]":                      "both min and max",
		"[{name: a, taints: [a=b]}]":               "KEY=VALUE:EFFECT",
		"[{name: a, values: {cluster_name: b}}]":   "whole cluster's",
		"[{name: a, labels: {a: 'with a space'}}]": "is invalid",
	} {
		list, err := Parse(values.Value{Text: text})
		got := Encode(list)
		if err != nil {
			got = err.Error()
		} else if again, _ := Parse(values.Value{Text: got}); Encode(again) != got {
			t.Errorf("%s does not read back", got)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

const (
	cluster   = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, spec: {region: REGION}}\n---\n"
	templates = `{apiVersion: acme.example/v1, kind: AcmeMachineTemplate, metadata: {name: demo-md-0}, spec: {size: SIZE, group: md-0}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {name: demo-md-0}, spec: {template: {spec: {
  secrets: [demo-md-0-acme-json, demo-md-0-shared], joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: demo-md-0-shared}}
---
`
	plainPlan = cluster + templates + `{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: demo-md-0},
  spec: {replicas: 5, template: {spec: {bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: demo-md-0}},
    infrastructureRef: {kind: AcmeMachineTemplate, name: demo-md-0}}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {name: check},
  spec: {selector: {matchLabels: {pool: demo-md-0}}}}`
	classPlan = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, spec: {topology: {classRef: {name: c},
  variables: [{name: disk, value: DISK}, {name: region, value: REGION}], workers: {machineDeployments: [{class: w, name: md-0}]}}}}
---
` + templates + `{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: c}, spec: {
  patches: [{definitions: [{selector: {matchResources: {machineDeploymentClass: {names: [w]}}},
    jsonPatches: [{valueFrom: {variable: disk}}]}]}],
  workers: {machineDeployments: [{class: w, bootstrap: {templateRef: {kind: KubeadmConfigTemplate, name: demo-md-0}},
    infrastructure: {templateRef: {kind: AcmeMachineTemplate, name: demo-md-0}}}]}}}`
)

// planOf returns a plan with the built-in adapters.
func planOf(t *testing.T, objects []*manifest.Object, render func(values.Layer) ([]*manifest.Object, error)) Plan {
	run := nodes.Run{Runner: new(ytt.Runner), Adapters: nodes.Builtin(), Find: kinds.NoCRDs}
	offer := func(group nodes.Group, settings nodes.Settings) (nodes.Outcome, error) {
		return run.Offer(t.Context(), group, settings.JSON())
	}
	return Plan{Objects: objects, Render: render, Offer: offer, HasMachineTaints: func() bool { return true }}
}

func TestAdd(t *testing.T) {
	const entry = "Cluster/demo spec.topology.workers.machineDeployments.1."
	for _, test := range []struct{ plan, pool, field, want string }{
		{plainPlan, "", "MachineDeployment/demo-gpu spec.replicas", "1"},
		{plainPlan, "min: 0, max: 2", "MachineDeployment/demo-gpu spec.replicas", "<nil>"},
		{plainPlan, "values: {SIZE: big}", "AcmeMachineTemplate/demo-gpu spec", "map[group:md-0 size:big]"},
		{plainPlan, "values: {SIZE: big}", "AcmeMachineTemplate/demo-md-0 spec.size", "SIZE"},
		{plainPlan, "values: {SIZE: SIZE}", "AcmeMachineTemplate/demo-gpu spec.size", "SIZE"},
		{plainPlan, "", "KubeadmConfigTemplate/demo-gpu spec.template.spec.secrets", "[demo-gpu-acme-json demo-md-0-shared]"},
		{plainPlan, "labels: {c: d}", "KubeadmConfigTemplate/demo-gpu spec.template.spec.joinConfiguration", "node-labels:a=b,c=d"},
		{plainPlan, "", "MachineHealthCheck/demo-gpu spec.selector.matchLabels.pool", "demo-gpu"},
		{plainPlan, "values: {SIZE: big, REGION: b}", "", "REGION changes nothing"},
		{plainPlan, "values: {REGION: '[b]'}", "", "REGION changes nothing"}, // the plan would fail on another value
		{plainPlan, "from: md-1", "", `no workers called "md-1"`},
		{cluster, "", "", "no workers to follow"},
		{cluster + "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: a}}", "", "", "has no spec"},
		{strings.ReplaceAll(classPlan, "class: w", "class: KIND"), "values: {KIND: b, SIZE: big}", "", `no class of workers called "b"`},
		{strings.ReplaceAll(plainPlan, "KubeadmConfig", "AcmeConfig"), "labels: {c: d}", "", "no bundle has an adapter for AcmeConfig"},
		{strings.ReplaceAll(plainPlan, "KubeadmConfig", "AcmeConfig"), "taints: ['a:NoSchedule']",
			"MachineDeployment/demo-gpu spec.template.spec.taints", "[map[effect:NoSchedule key:a propagation:Always]]"},
		{plainPlan, "min: 0, max: 2, labels: {c: d, a: b}, taints: ['a=b:NoSchedule']", "MachineDeployment/demo-gpu metadata.annotations",
			"kubernetes.io/labels:a=b,c=d capacity.cluster-autoscaler.kubernetes.io/taints:a=b:NoSchedule"},
		{classPlan, "values: {DISK: big}", entry + "variables.overrides", "[map[name:disk value:big]]"},
		{classPlan, "values: {DISK: big}", "Cluster/demo spec.topology.classRef", "map[name:c]"},
		{classPlan, "values: {REGION: b}", "", "REGION changes nothing"},
		{classPlan, "values: {SIZE: big}", entry + "class", "demo-gpu"},
		{classPlan, "taints: ['a:NoSchedule']", "ClusterClass/c-of-demo spec.patches", "names:[w demo-gpu]"},
	} {
		render := func(layer values.Layer) ([]*manifest.Object, error) {
			text := test.plan
			for key, value := range layer {
				text = strings.ReplaceAll(text, key, value.Text)
			}
			return manifest.Parse("plan", []byte(text), nil)
		}
		objects, err := render(nil)
		list, listErr := Parse(values.Value{Text: "[{name: gpu, " + test.pool + "}]"})
		if err != nil || listErr != nil {
			t.Fatal(err, listErr)
		}
		objects, err = Add(planOf(t, objects, render), list)
		got := fmt.Sprint("error: ", err)
		name, path, _ := strings.Cut(test.field, " ")
		for _, object := range objects {
			if object.String() == name {
				got = fmt.Sprint(manifest.Path(strings.Split(path, ".")).In(object.Object))
			}
		}
		if !strings.Contains(got, test.want) || (err != nil) != (test.field == "") || got == "error: <nil>" {
			t.Errorf("%s, %s: got %s, want %s", test.pool, test.field, got, test.want)
		}
	}
}
