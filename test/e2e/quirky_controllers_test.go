//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The controllers of infrastructure-quirky. Each returns a patch of the status, or "", and leaves what fails to its next round.

const (
	coreAPI           = "cluster.x-k8s.io/v1beta2"
	controlPlaneAPI   = "controlplane." + coreAPI
	infrastructureAPI = "infrastructure." + coreAPI

	// cloudSecretSuffix makes the name of a machine template's Secret.
	cloudSecretSuffix = "-cloud-json"
	provisionedStatus = `{"initialization": {"provisioned": true}}`
)

type quirkyControllers struct {
	client.Client
	ctx context.Context
}

// playQuirky runs the provider's webhooks and controllers until the test ends.
func (m *management) playQuirky(t testing.TB) {
	m.serveQuirkyWebhooks(t)
	q := quirkyControllers{Client: m.Client, ctx: t.Context()}
	m.play(t, infrastructureAPI, "QuirkyCluster", q.provisionNetwork)
	m.play(t, infrastructureAPI, "QuirkyMachineTemplate", q.deriveSecret)
	m.play(t, infrastructureAPI, "QuirkyMachine", q.backMachine)
	m.play(t, controlPlaneAPI, "QuirkyControlPlane", reportUncountedPlane)
	m.play(t, controlPlaneAPI, "QuirkyManagedControlPlane", reportManagedPlane)
	m.play(t, coreAPI, "MachinePool", q.reportManagedPool)
}

func textAt(item *unstructured.Unstructured, path string) string {
	text, _ := harness.At(item.Object, path).(string)
	return text
}

func isObserved(item *unstructured.Unstructured) bool {
	return harness.At(item.Object, "status.observedGeneration") == item.GetGeneration()
}

// beside returns an empty object in the namespace of another.
func beside(other *unstructured.Unstructured, apiVersion, kind, name string) *unstructured.Unstructured {
	item := object(apiVersion, kind)
	item.SetNamespace(other.GetNamespace())
	item.SetName(name)
	return item
}

func ownedBy(owner *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
}

func (q quirkyControllers) load(item *unstructured.Unstructured) error {
	return q.Get(q.ctx, client.ObjectKeyFromObject(item), item)
}

func (q quirkyControllers) merge(item *unstructured.Unstructured, patch string) error {
	return q.Patch(q.ctx, item, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("quirky-controller"))
}

// provisionNetwork writes into the spec, in a map that lcm applied.
func (q quirkyControllers) provisionNetwork(cluster *unstructured.Unstructured) string {
	if cluster.Object["status"] != nil {
		return ""
	}
	// Core needs an endpoint to call the cluster provisioned. Without a kubeconfig, it never dials it.
	const written = `{"spec": {"network": {"id": "net-1"}, "controlPlaneEndpoint": {"host": "127.0.0.1", "port": 1}}}`
	if err := q.merge(cluster, written); err != nil {
		return ""
	}
	return provisionedStatus
}

// deriveSecret gives a template a Secret that is named after it and holds its identity, as azure's NAME-azure-json does.
func (q quirkyControllers) deriveSecret(template *unstructured.Unstructured) string {
	if template.Object["status"] != nil {
		return ""
	}
	secret := beside(template, "v1", "Secret", template.GetName()+cloudSecretSuffix)
	secret.SetOwnerReferences(ownedBy(template))
	secret.Object["stringData"] = map[string]any{"cloud.json": "identity=" + textAt(template, "spec.template.spec.identity")}
	if err := q.Create(q.ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return ""
	}
	return `{"hasSecret": true}`
}

// backMachine puts a DevMachine behind a machine, so that the in-memory provider gives it a node.
func (q quirkyControllers) backMachine(quirky *unstructured.Unstructured) string {
	backing := beside(quirky, infrastructureAPI, "DevMachine", quirky.GetName())
	isDeleting := quirky.GetDeletionTimestamp() != nil
	if !isDeleting && quirky.Object["status"] != nil {
		return ""
	}
	err := q.load(backing)
	isMissing := err != nil && client.IgnoreNotFound(err) == nil
	switch providerID := textAt(backing, "spec.providerID"); {
	case isDeleting && isMissing:
		_ = q.merge(quirky, `{"metadata": {"finalizers": null}}`)
	case isDeleting:
		_ = q.Delete(q.ctx, backing)
	case isMissing:
		_ = q.createBacking(quirky, backing)
	case providerID != "":
		if err := q.merge(quirky, fmt.Sprintf(`{"spec": {"providerID": %q}}`, providerID)); err == nil {
			return provisionedStatus
		}
	}
	return ""
}

// createBacking waits for the bootstrap data, since the in-memory provider does not watch a Machine that refers to another kind.
func (q quirkyControllers) createBacking(quirky, backing *unstructured.Unstructured) error {
	owner := metav1.GetControllerOf(quirky)
	if owner == nil || owner.Kind != "Machine" {
		return nil
	}
	machine := beside(quirky, coreAPI, "Machine", owner.Name)
	if err := q.load(machine); err != nil || textAt(machine, "spec.bootstrap.dataSecretName") == "" {
		return err
	}
	// The in-memory provider can delete a DevMachine only while its Machine exists.
	if err := q.merge(quirky, `{"metadata": {"finalizers": ["quirky.example.com/backing"]}}`); err != nil {
		return err
	}
	backing.SetLabels(machine.GetLabels())
	backing.SetOwnerReferences(ownedBy(machine))
	backing.Object["spec"] = map[string]any{"backend": map[string]any{"inMemory": map[string]any{}}}
	return q.Create(q.ctx, backing)
}

// reportUncountedPlane says that all is ready, however old the machines are.
func reportUncountedPlane(controlPlane *unstructured.Unstructured) string {
	if isObserved(controlPlane) {
		return ""
	}
	return fmt.Sprintf(`{"observedGeneration": %d, "initialized": true, "ready": true, "version": %q,
		"replicas": %[3]d, "readyReplicas": %[3]d}`,
		controlPlane.GetGeneration(), textAt(controlPlane, "spec.version"), harness.At(controlPlane.Object, "spec.replicas"))
}

func reportManagedPlane(controlPlane *unstructured.Unstructured) string {
	if isObserved(controlPlane) {
		return ""
	}
	return fmt.Sprintf(`{"observedGeneration": %d, "initialization": {"controlPlaneInitialized": true},
		"externalManagedControlPlane": true, "version": %q}`, controlPlane.GetGeneration(), textAt(controlPlane, "spec.version"))
}

// reportManagedPool also stands in for core's controller of pools. A pool without a version starts at its control plane's, and stays there.
func (q quirkyControllers) reportManagedPool(pool *unstructured.Unstructured) string {
	if textAt(pool, "spec.template.spec.infrastructureRef.kind") != "QuirkyManagedMachinePool" || isObserved(pool) {
		return ""
	}
	controlPlane := beside(pool, controlPlaneAPI, "QuirkyManagedControlPlane", textAt(pool, "spec.clusterName")+"-control-plane")
	if err := q.load(controlPlane); err != nil {
		return ""
	}
	asked, running := textAt(pool, "spec.template.spec.version"), textAt(pool, "status.versions.0.version")
	if asked != "" || running == "" {
		running = vendorBuild(cmp.Or(asked, textAt(controlPlane, "spec.version")))
	}
	return fmt.Sprintf(`{"observedGeneration": %d, "versions": [{"version": %q, "replicas": %[3]d}],
		"replicas": %[3]d, "readyReplicas": %[3]d, "availableReplicas": %[3]d, "upToDateReplicas": %[3]d}`,
		pool.GetGeneration(), running, harness.At(pool.Object, "spec.replicas"))
}

// vendorBuild returns what the service's nodes run when they are asked for a version: its own build of the patch before.
func vendorBuild(asked string) string {
	version := semver.MustParse(asked)
	return fmt.Sprintf("v%d.%d.%d-quirk", version.Major(), version.Minor(), max(version.Patch(), 1)-1)
}
