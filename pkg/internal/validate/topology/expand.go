// Package topology makes, offline, the objects that Cluster API's topology controller makes from a ClusterClass.
package topology

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Request has a Cluster, with its variables' defaults, and all that its class needs.
type Request struct {
	Cluster *clusterv1.Cluster
	// Class has its variables in its status, as its controller leaves it.
	Class     *clusterv1.ClusterClass
	Templates map[clusterv1.ClusterClassTemplateReference]*manifest.Object
	// ContractLabels are those of the control plane's CRD.
	ContractLabels map[string]string
}

// TemplateRefs lists the templates that a class needs. Where the class omits a required one, the reference is empty.
func TemplateRefs(class *clusterv1.ClusterClass) []clusterv1.ClusterClassTemplateReference {
	spec := class.Spec
	refs := []clusterv1.ClusterClassTemplateReference{spec.Infrastructure.TemplateRef, spec.ControlPlane.TemplateRef}
	if machines := spec.ControlPlane.MachineInfrastructure.TemplateRef; machines.Name != "" {
		refs = append(refs, machines)
	}
	for _, workers := range spec.Workers.MachineDeployments {
		refs = append(refs, workers.Bootstrap.TemplateRef, workers.Infrastructure.TemplateRef)
	}
	for _, workers := range spec.Workers.MachinePools {
		refs = append(refs, workers.Bootstrap.TemplateRef, workers.Infrastructure.TemplateRef)
	}
	return refs
}

// ExternalPatches names the patches that a runtime extension serves, which Expand leaves out.
func ExternalPatches(class *clusterv1.ClusterClass) (names []string) {
	for _, patch := range class.Spec.Patches {
		if isExternal(patch) {
			names = append(names, patch.Name)
		}
	}
	return names
}

func isExternal(patch clusterv1.ClusterClassPatch) bool { return patch.External != nil }

// contractReader answers the one request that the generator makes for a new cluster: that for the labels of a CRD.
type contractReader struct {
	client.Client
	labels map[string]string
}

func (r contractReader) Get(_ context.Context, _ client.ObjectKey, crd client.Object, _ ...client.GetOption) error {
	crd.SetLabels(r.labels)
	return nil
}

// Expand returns the Cluster with its references set, and then the objects of its topology.
func Expand(ctx context.Context, request Request) ([]*manifest.Object, error) {
	// The generator insists on these two, and uses them only for upgrades and external patches.
	var unused struct {
		clustercache.ClusterCache
		runtimeclient.Client
	}
	generator, err := desiredstate.NewGenerator(contractReader{labels: request.ContractLabels}, unused, unused, nil, nil)
	if err != nil {
		return nil, err
	}
	s := scope.New(request.Cluster.DeepCopy())
	s.Blueprint, s.Current.ControlPlane = request.blueprint(), &scope.ControlPlaneState{}
	state, err := generator.Generate(logr.NewContext(ctx, logr.Discard()), s)
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, made := range inOrder(state) {
		object, err := plain(made)
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
	stabilizeNames(objects, state, request.Class)
	return objects, nil
}

func (r Request) blueprint() *scope.ClusterBlueprint {
	class := r.Class.DeepCopy()
	class.Spec.Patches = slices.DeleteFunc(class.Spec.Patches, isExternal)
	class.Spec.Upgrade = clusterv1.ClusterClassUpgrade{}
	stabilizeNamingTemplates(class)
	template := func(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		if r.Templates[ref] == nil {
			return nil
		}
		return r.Templates[ref].DeepCopy()
	}
	blueprint := &scope.ClusterBlueprint{
		Topology: *r.Cluster.Spec.Topology.DeepCopy(), ClusterClass: class,
		InfrastructureClusterTemplate: template(class.Spec.Infrastructure.TemplateRef),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template: template(class.Spec.ControlPlane.TemplateRef), HealthCheck: class.Spec.ControlPlane.HealthCheck,
			InfrastructureMachineTemplate: template(class.Spec.ControlPlane.MachineInfrastructure.TemplateRef),
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{}, MachinePools: map[string]*scope.MachinePoolBlueprint{},
	}
	for _, workers := range class.Spec.Workers.MachineDeployments {
		blueprint.MachineDeployments[workers.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: workers.Metadata, HealthCheck: workers.HealthCheck, BootstrapTemplate: template(workers.Bootstrap.TemplateRef),
			InfrastructureMachineTemplate: template(workers.Infrastructure.TemplateRef),
		}
	}
	for _, workers := range class.Spec.Workers.MachinePools {
		blueprint.MachinePools[workers.Class] = &scope.MachinePoolBlueprint{
			Metadata: workers.Metadata, BootstrapTemplate: template(workers.Bootstrap.TemplateRef),
			InfrastructureMachinePoolTemplate: template(workers.Infrastructure.TemplateRef),
		}
	}
	return blueprint
}

// A desired is an object of the desired state, which may be a nil pointer. A typed one does not always state its kind.
type desired struct {
	object   client.Object
	coreKind string
}

func inOrder(state *scope.ClusterState) []desired {
	controlPlane := state.ControlPlane
	objects := []desired{
		{state.Cluster, "Cluster"}, {object: state.InfrastructureCluster}, {object: controlPlane.Object},
		{object: controlPlane.InfrastructureMachineTemplate}, {controlPlane.MachineHealthCheck, "MachineHealthCheck"},
	}
	for _, entry := range state.Cluster.Spec.Topology.Workers.MachineDeployments {
		workers := state.MachineDeployments[entry.Name]
		objects = append(objects, desired{workers.Object, "MachineDeployment"}, desired{object: workers.BootstrapTemplate},
			desired{object: workers.InfrastructureMachineTemplate}, desired{workers.MachineHealthCheck, "MachineHealthCheck"})
	}
	for _, entry := range state.Cluster.Spec.Topology.Workers.MachinePools {
		workers := state.MachinePools[entry.Name]
		objects = append(objects, desired{workers.Object, "MachinePool"}, desired{object: workers.BootstrapObject},
			desired{object: workers.InfrastructureMachinePoolObject})
	}
	return objects
}

// plain returns an object without what only a server can fill, or nil for a nil pointer.
func plain(d desired) (*manifest.Object, error) {
	var content map[string]any
	data, err := json.Marshal(d.object)
	if err == nil {
		err = kjson.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, fmt.Errorf("the topology gives an object that is not JSON: %w", err)
	}
	if content == nil {
		return nil, nil
	}
	object := manifest.New(content)
	if d.coreKind != "" {
		object.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(d.coreKind))
	}
	delete(content, "status")
	object.SetOwnerReferences(nil)
	return object, nil
}
