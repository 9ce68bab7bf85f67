package nodes

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// object returns a document of a kind, named a.
func object(kind, spec string) string {
	group := "infrastructure.cluster.x-k8s.io/v1beta2"
	switch {
	case strings.HasPrefix(kind, "Cluster"), strings.HasPrefix(kind, "Machine"):
		group = "cluster.x-k8s.io/v1beta2"
	case strings.Contains(kind, "Config"):
		group = "bootstrap.cluster.x-k8s.io/v1beta2"
	case strings.Contains(kind, "ControlPlane"):
		group = "controlplane.cluster.x-k8s.io/v1beta2"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {%s}}\n", group, kind, spec)
}

// pool returns a MachinePool with an infrastructure and, unless its kind is "", a bootstrap config.
func pool(kind, spec, config string) string {
	references := "infrastructureRef: {kind: " + kind + ", name: a}"
	if config != "" {
		references, config = references+", bootstrap: {configRef: {kind: "+config+", name: a}}", object(config, "")
	}
	return object("MachinePool", "template: {spec: {"+references+"}}") + object(kind, spec) + config
}

func managed(kind, spec string) string {
	return object("Cluster", "controlPlaneRef: {kind: "+kind+", name: a}") + object(kind, spec)
}

// class returns a ClusterClass whose workers have a KThreesConfigTemplate, with one step of a patch for it.
func class(patch, step string) string {
	const workers = "workers: {machineDeployments: [{class: w, bootstrap: {templateRef: {kind: KThreesConfigTemplate, name: a}}}]}, "
	return object("ClusterClass", workers+
		"patches: [{name: p, "+patch+"definitions: [{selector: {kind: KThreesConfigTemplate}, jsonPatches: [{op: add, "+step+"}]}]}]") +
		object("KThreesConfigTemplate", "")
}

const (
	proxy    = "proxy: {http: '', https: 'p:1', no_proxy: [localhost], secret: false, bypasses_api_server: true}"
	mirror   = "mirror: {url: 'https://m/cache', host: m, user: '', password: '', secret: false}"
	login    = "mirror: {url: 'https://m', host: m, user: u, password: p, secret: true}"
	file     = "files: [{path: /var/f, content: \"x\\n\", permissions: '0600', owner: root, secret: false}]"
	taint    = "taints: [{key: k, value: '', effect: NoSchedule}]"
	airGap   = "registries: [{registry: docker.io, url: 'https://copy/v2/docker.io', repositories: [library/busybox]}]"
	k3sFile  = "files: [{path: /etc/rancher/k3s/registries.yaml, "
	filesAt  = "path: /spec/template/spec/files"
	computed = ", valueFrom: {variable: v}"
)

func TestConfigure(t *testing.T) {
	for name, c := range map[string]struct{ objects, settings, want string }{
		"a file of the same path": {
			object("RKE2Config", "files: [{path: /var/f}]"), file, "refused files: RKE2Config/a: it has its own /var/f",
		},
		"a kind without an adapter": {pool("AcmePool", "", "AcmeConfig"), file, "refused files: AcmeConfig/a: no bundle has an adapter"},
		"no machines":               {managed("AWSManagedControlPlane", ""), file, "refused files: : the manifest has no machines"},
		"a missing config": {
			object("MachineDeployment", "template: {spec: {bootstrap: {configRef: {kind: RKE2Config, name: b}}}}"), file,
			"refused files: MachineDeployment/a: RKE2Config/b is not in the manifest",
		},

		"a patch that sets the list": {
			class("", filesAt+", value: []"), file, `"path":"/spec/template/spec/files","value":[{"content":"x`,
		},
		"a patch that computes the list": {class("", filesAt+computed), file, `"path":"/spec/template/spec/files/-"`},
		"a patch that computes all": {
			class("", "path: /spec/template/spec"+computed), file, "refused files: ClusterClass/a: its patch p",
		},
		"one that may be off": {
			class("enabledIf: x, ", "path: /spec/template/spec"+computed), file, "warned lost if the patch p",
		},
		"a patch with the same file": {
			class("", filesAt+"/-, value: {path: /var/f}"), file, "refused files: ClusterClass/a: its patch p",
		},

		"a mirror's path takes the place of /v2": {object("RKE2Config", ""), mirror, `"endpoint":["https://m/cache/v2"]`},
		"RKE2 writes only one login": {
			object("RKE2Config", "privateRegistriesConfig: {configs: {other: {}}}"), login, "refused mirror: RKE2Config/a: the provider",
		},
		"RKE2's own file wins over its field": {
			object("RKE2Config", "files: [{path: /etc/rancher/rke2/registries.yaml, content: 'mirrors: {a: {}}'}]"), mirror,
			`"content":"mirrors:\n  a: {}\n  '*':`,
		},
		"a copy without the stack's images": {object("RKE2Config", ""), airGap, "warned RKE2Config/a pulls its own container images"},
		"k3s's file is in a Secret":         {object("KThreesConfig", k3sFile+"contentFrom: {secret: {}}}]"), mirror, "refused mirror"},
		"k3s's file is in base64": {
			object("KThreesConfig", k3sFile+"encoding: base64, content: bWlycm9yczoge2E6IHt9fQ==}]"), mirror, `mirrors:\n  a: {}\n  '*':`,
		},
		"a flag that k3s overrides": {
			object("KThreesControlPlane", ""), "api_server_flags: {anonymous-auth: 'false'}", "refused api_server",
		},

		"Talos and a file outside /var": {object("TalosConfig", ""), strings.Replace(file, "var", "etc", 1), "only under /var"},
		"Talos and a flag of its own":   {object("TalosControlPlane", ""), "api_server_flags: {etcd-servers: a}", "the flag etcd-servers"},
		"Talos and an unreadable file":  {object("TalosControlPlane", ""), file + ", api_server_flags: {a: /var/f}", "all must be able to"},
		"Talos's first machine": {
			object("TalosControlPlane", "controlPlaneConfig: {init: {generateType: init}}"), proxy, `"init","strategicPatches":["machine:`,
		},
		"Talos's newer time servers": {
			object("TalosConfig", "strategicPatches: ['kind: TimeSyncConfig']"), "time_servers: [t]", `TimeSyncConfig\nntp:`,
		},
		"Talos's taints in a flag": {
			object("TalosConfig", "configPatches: [{path: /machine/kubelet/extraArgs, value: {register-with-taints: 'a:NoExecute'}}]"),
			taint,
			"register-with-taints: a:NoExecute,k:NoSchedule",
		},

		"AKS takes a proxy for its pools": {
			managed("AzureManagedControlPlane", "") + pool("AzureManagedMachinePool", "", ""), proxy, `"httpsProxy":"http://p:1"`,
		},
		"a managed pool's config reaches no node": {pool("AzureManagedMachinePool", "", "KubeadmConfig"), file, "AKS sets its nodes up"},
		"a System pool":  {pool("AzureManagedMachinePool", "mode: System", ""), taint, "refused taints"},
		"EKS's spelling": {pool("AWSManagedMachinePool", "", ""), taint, `"effect":"no-schedule","key":"k","value":""`},
		"a launch template carries the config": {
			pool("AWSManagedMachinePool", "awsLaunchTemplate: {name: a}", "NodeadmConfig"), taint, "--register-with-taints=k:NoSchedule",
		},
		"an embedded pool": {
			pool("AzureASOManagedMachinePool", "resources: [{kind: Other}, {kind: ManagedClustersAgentPool}]", ""), "zones: ['1']",
			`Pool","spec":{"availabilityZones":["1"]}`,
		},
		"the usual names": {
			pool("AcmePool", "zones: [a], scaling: {minCount: 1, maxCount: 2}", ""),
			"zones: [b], size: {min: 3, max: 3, autoscaled: false}",
			`{"scaling":{"maxCount":3,"minCount":1},"zones":["b"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := manifest.Parse("plan", []byte(c.objects), nil)
			settings, settingsErr := yaml.YAMLToJSON([]byte("{" + c.settings + "}"))
			if err != nil || settingsErr != nil {
				t.Fatal(err, settingsErr)
			}
			outcome, err := Run{Runner: new(ytt.Runner), Adapters: Builtin(), Find: kinds.NoCRDs}.Configure(t.Context(), objects, settings)
			if err != nil {
				t.Fatal(err)
			}
			var got string
			for _, refusal := range outcome.Refusals {
				got += fmt.Sprintf("refused %s: %s: %s\n", strings.Join(refusal.Variables, ","), refusal.Object, refusal.Reason)
			}
			for _, warning := range outcome.Warnings {
				got += "warned " + warning + "\n"
			}
			// What is refused or warned of shows no objects, so a case that wants a field wants neither.
			if got == "" {
				for _, object := range objects {
					data, _ := json.Marshal(object.Object)
					got += string(data) + "\n"
				}
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
