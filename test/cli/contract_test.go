package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A breach changes a new bundle, which has no findings, so that it fails one rule.
type breach func(user *harness.User)

const components = "acme/infrastructure-components.yaml"

func replacing(file, old, replacement string) breach {
	return func(user *harness.User) {
		if content := user.Read(file); strings.Contains(content, old) {
			user.Write(file, strings.Replace(content, old, replacement, 1))
			return
		}
		user.T.Fatalf("%s does not hold %q", file, old)
	}
}

func writing(file, content string) breach {
	return func(user *harness.User) { user.Write("acme/"+file, content) }
}

func adding(document string) breach {
	return func(user *harness.User) { user.Write(components, user.Read(components)+"---\n"+document+"\n") }
}

func both(breaches ...breach) breach {
	return func(user *harness.User) {
		for _, breach := range breaches {
			breach(user)
		}
	}
}

// kindWith adds a CRD that plays a role, with the fields PATH:TYPE.
func kindWith(kind, role, contract, group string, fields ...string) breach {
	root := map[string]any{"type": "object"}
	for _, field := range fields {
		path, fieldType, _ := strings.Cut(field, ":")
		at := root
		for step := range strings.SplitSeq(path, ".") {
			if at["properties"] == nil {
				at["properties"] = map[string]any{}
			}
			properties := at["properties"].(map[string]any)
			if properties[step] == nil {
				properties[step] = map[string]any{"type": "object"}
			}
			at = properties[step].(map[string]any)
		}
		at["type"] = fieldType
	}
	schema, _ := json.Marshal(root)
	plural := strings.ToLower(kind) + "s"
	roles := fmt.Sprintf("spec:\n  roles: {%s: %s}\n", strings.TrimSuffix(kind, "Template"), role)
	return both(replacing("acme/provider.yaml", "spec:\n", roles),
		adding(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %s.%s, labels: {cluster.x-k8s.io/%s: v1}},
  spec: {group: %[2]s, scope: Namespaced, names: {kind: %[4]s, plural: %[1]s},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: %[5]s}}]}}`,
			plural, group, contract, kind, schema)))
}

func playing(role string, fields ...string) breach {
	return kindWith("Widget", role, "v1beta2", "infrastructure.cluster.x-k8s.io", fields...)
}

func retyped(kind string) breach {
	return func(user *harness.User) {
		replacing("acme/provider.yaml", "infrastructure-acme", kind+"-acme")(user)
		harness.Check(user.T, os.Rename(user.Path(components), user.Path("acme/"+kind+"-components.yaml")))
	}
}

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %s}}\n"
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: other}}\n"
	class     = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: a}, " +
		"spec: {infrastructure: {templateRef: {kind: AcmeCluster, name: a}}}}\n"
	readOnly = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
  metadata: {name: a, labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}},
  rules: [{apiGroups: [acme.example], resources: ["*"], verbs: [get]}]}`
)

// breaches holds a fixture for each rule. The key lists what the fixture must cause, as LEVEL:RULE.
var breaches = map[string]breach{
	"error:ct-files": func(user *harness.User) { harness.Check(user.T, os.Remove(user.Path("acme/metadata.yaml"))) },
	"error:md-api-version warning:md-kind error:md-series": writing("metadata.yaml", "{}"),
	"error:md-series-match":                                replacing("acme/metadata.yaml", "minor: 1", "minor: 2"),
	"error:md-contract":                                    replacing("acme/metadata.yaml", "v1beta2", "v1alpha4"),
	"warning:crd-label-metadata":                           replacing("acme/metadata.yaml", "v1beta2", "v1beta1"),
	"error:bundle-layout":                                  writing("overlay/cluster/a.yaml", namespace),
	"error:ytt-slot":                                       writing("plans/dev/more.yaml", fmt.Sprintf(configMap, "'${NAMESPACE}'")),
	"warning:var-unread": both(func(user *harness.User) { harness.Check(user.T, os.RemoveAll(user.Path("acme/plans"))) },
		writing("cluster-template.yaml", fmt.Sprintf(configMap, "'${NAMESPACE}'"))),
	"error:test": writing("tests/a/values.yaml", ""),
	"error:overlay-run": both(replacing("acme/provider.yaml", "infrastructure-acme", "overlay-acme"),
		writing("overlays/cluster/a.yaml", "#@ fail(\"always\")\n---\n")),
	"error:var-syntax":  writing("cluster-template.yaml", "a: ${A$B}"),
	"error:bundle-plan": replacing("acme/provider.yaml", "Plan: dev", "Plan: other"),
	"warning:var-prefix warning:co-same-namespace warning:co-label": adding(fmt.Sprintf(configMap, "'${PLACE}'")),
	"error:co-namespace-max": adding(namespace),
	"warning:co-manager":     replacing(components, "- name: manager", "- name: other"),
	"warning:co-image":       replacing(components, "registry.example/", ""),
	"error:co-inject-ca": replacing(components, "  name: acmeclusters",
		"  annotations: {cert-manager.io/inject-ca-from: a}\n  name: acmeclusters"),
	"error:crd-name error:co-crd-name": replacing(components, "name: acmeclusters.", "name: acmeclusterz."),
	"error:crd-scope":                  replacing(components, "scope: Namespaced", "scope: Cluster"),
	"error:crd-list":                   replacing(components, "AcmeClusterList", "AcmeClusters"),
	"error:crd-label":                  replacing(components, "cluster.x-k8s.io/v1beta2: v1alpha1", "other: label"),
	"error:crd-label-versions":         replacing(components, "v1beta2: v1alpha1", "v1beta2: v1alpha1_v1"),
	"warning:crd-label-versions":       replacing(components, "v1beta2: v1alpha1", "v1beta2: v0alpha1_v1alpha1"),
	"error:ic-provisioned":             replacing(components, "provisioned: {type: boolean}", "provisioned: {type: string}"),
	"warning:ic-exists warning:co-namespace warning:co-deployment": writing("infrastructure-components.yaml", fmt.Sprintf(configMap, "a")),
	"warning:co-file-name": func(user *harness.User) {
		harness.Check(user.T, os.Rename(user.Path(components), user.Path("acme/components.yaml")))
	},
	"error:bc-exists":         retyped("bootstrap"),
	"error:cp-exists":         retyped("control-plane"),
	"warning:ipam-conditions": retyped("ipam"),
	"error:ipam-pool":         both(writing("infrastructure-components.yaml", namespace), retyped("ipam")),

	"warning:crd-meta warning:crd-kind-name warning:crd-status warning:crd-conditions warning:ic-endpoint " +
		"warning:ic-template error:ic-failure-domains": playing("InfraCluster", "status.failureDomains:object"),
	"error:im-provider-id error:im-provisioned error:im-addresses error:im-failure-domain error:im-template": playing("InfraMachine",
		"status.ready:boolean", "status.addresses:string", "status.failureDomain:integer"),
	"error:mp-provider-id-list error:mp-ready warning:mp-provisioned error:mp-replicas error:mp-provider-id " +
		"error:mp-instances error:mp-machine-kind warning:mp-template": playing("InfraMachinePool",
		"spec.providerID:integer", "status.instances:string", "status.infrastructureMachineKind:integer"),
	"error:bc-secret-name error:bc-secret-created error:bc-template": playing("BootstrapConfig"),
	"error:cp-initialized warning:cp-replicas warning:cp-counters warning:cp-scale warning:cp-status-version " +
		"error:cp-infra-ref warning:cp-machine-metadata warning:cp-timeouts warning:cp-template": playing("ControlPlane",
		"spec.replicas:integer", "spec.version:string", "spec.machineTemplate.other:string"),
	"error:cp-endpoint error:cp-version error:cp-readiness-gates error:cp-taints " +
		"error:cp-external error:cp-rollout-after": playing("ControlPlane", "spec.controlPlaneEndpoint.port:string",
		"spec.version:integer", "spec.machineTemplate.spec.readinessGates:string", "spec.machineTemplate.spec.taints:string",
		"status.externalManagedControlPlane:string", "spec.rollout.after:integer"),
	"error:crd-failure error:ic-failure-domains": kindWith("Widget", "InfraCluster", "v1beta1", "infrastructure.cluster.x-k8s.io",
		"status.failureReason:integer", "status.failureDomains:array"),
	"error:tpl-spec warning:im-capacity warning:im-node-info error:rbac-aggregate warning:rbac-kcp": kindWith(
		"WidgetTemplate", "InfraMachine", "v1beta2", "acme.example",
		"status.capacity:string", "status.nodeInfo.architecture:integer"),
	"error:tpl-metadata error:rbac-verbs-template": both(adding(readOnly),
		kindWith("WidgetTemplate", "InfraCluster", "v1beta2", "acme.example", "spec.template.metadata:string")),
	"error:rbac-verbs": both(adding(readOnly), kindWith("Widget", "InfraCluster", "v1beta2", "acme.example")),

	"warning:tp-present": func(user *harness.User) { harness.Check(user.T, os.RemoveAll(user.Path("acme/plans"))) },
	"warning:tp-name":    writing("cluster-template-a.yml", namespace),
	"warning:tp-no-namespace warning:tp-one-namespace": writing("cluster-template.yaml",
		namespace+"---\n"+fmt.Sprintf(configMap, "a")+"---\n"+fmt.Sprintf(configMap, "b")),
	"warning:tp-variables warning:tp-complete warning:cc-name": writing("cluster-template.yaml",
		"{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a}, "+
			"spec: {topology: {classRef: {name: b}}, controlPlaneRef: {kind: Other, name: a}}}"),
	"warning:cc-no-namespace-object warning:cc-no-namespace warning:cc-no-variables warning:cc-unshared error:cc-template-kinds": both(
		writing("clusterclass-a.yaml", class+"---\n"+namespace+"---\n"+fmt.Sprintf(configMap, "a")),
		writing("clusterclass-b.yaml", class+"---\n"+fmt.Sprintf(configMap, "'${A}'"))),
	"error:adapter":          writing("adapters/unlisted.star", ""),
	"error:co-valid":         replacing(components, "type: object", "type: objekt"),
	"warning:plan-described": replacing("acme/provider.yaml", "spec:\n", "spec:\n  plans: {dve: {description: a}}\n"),
	"error:plan-render":      writing("plans/other/a.yaml", "#@ fail('no')\n"),
	"error:plan-valid":       replacing("acme/plans/dev/cluster.yaml", "  region:", "  regoin:"),
	"waived:crd-scope warning:waiver": both(replacing(components, "scope: Namespaced", "scope: Cluster"),
		replacing("acme/provider.yaml", "spec:\n",
			"spec:\n  waivers: [{rule: crd-scope, reason: a test}, {rule: crd-scop, reason: a typo}]\n")),
}

// checked returns the findings for a copy of a bundle with a breach.
func checked(t *testing.T, bundle string, breach breach) (found []string, report lcm.Report) {
	user := newUser(t)
	harness.Check(t, os.CopyFS(user.Path("acme"), os.DirFS(bundle)))
	breach(user)
	result := user.Try("lcm", "bundle", "check", "acme", "-o", "json")
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || (result.Code == 0) != (report.Errors == 0) {
		t.Fatalf("exit %d: %s%s", result.Code, result.Stdout, result.Stderr)
	}
	for _, finding := range report.Findings {
		if finding.Place == "" || finding.Fix == "" {
			t.Errorf("a finding lacks its place or its fix: %+v", finding)
		}
		found = append(found, finding.Level+":"+finding.Rule)
	}
	return found, report
}

func TestEachRuleHasAFixture(t *testing.T) {
	t.Parallel()
	author := newUser(t)
	author.LCM("bundle", "init", "acme")
	bundle := author.Path("acme")
	clean, report := checked(t, bundle, both())
	// The fixtures' core has too few CRDs to check all of a plan.
	if slices.ContainsFunc(clean, func(finding string) bool { return finding != "warning:plan-valid" }) {
		t.Errorf("a new bundle has findings: %v", clean)
	}
	untested := report.Rules
	for wanted, breach := range breaches {
		untested = slices.DeleteFunc(untested, func(rule string) bool { return strings.Contains(wanted+" ", ":"+rule+" ") })
		t.Run(strings.Fields(wanted)[0], func(t *testing.T) {
			t.Parallel()
			found, _ := checked(t, bundle, breach)
			for want := range strings.FieldsSeq(wanted) {
				if !slices.Contains(found, want) {
					t.Errorf("want %s among %v", want, found)
				}
			}
		})
	}
	if len(untested) > 0 {
		t.Errorf("rules without a fixture: %v", untested)
	}
}
