package validate

import (
	"context"
	"sync"

	apiconversion "k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kcpv1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	kcpv1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	bootstrapconversion "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	kcpadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	kcpconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// webhooks has the admission code of core and kubeadm, by kind.
var webhooks = sync.OnceValue(func() map[schema.GroupKind]webhook {
	controlPlane := withDefaults(new(kcpadmission.KubeadmControlPlane), kcpconversion.ConvertKubeadmControlPlaneV1Beta1ToHub,
		kcpv1beta1.Convert_v1beta2_KubeadmControlPlane_To_v1beta1_KubeadmControlPlane)
	controlPlane.kubeadm = func(hub *kcpv1.KubeadmControlPlane) *bootstrapv1.KubeadmConfigSpec {
		return &hub.Spec.KubeadmConfigSpec
	}
	return map[schema.GroupKind]webhook{
		kinds.Cluster: hooks[clusterv1beta1.Cluster, clusterv1.Cluster]{
			toHub: conversion.ConvertClusterV1Beta1ToHub, prepare: withoutTopology,
			create: new(coreadmission.Cluster).ValidateCreate, update: new(coreadmission.Cluster).ValidateUpdate,
		},
		kinds.ClusterClass: hooks[clusterv1beta1.ClusterClass, clusterv1.ClusterClass]{
			toHub: conversion.ConvertClusterClassV1Beta1ToHub, create: new(coreadmission.ClusterClass).ValidateCreate,
		},
		kinds.MachineDeployment: withDefaults(new(coreadmission.MachineDeployment), conversion.ConvertMachineDeploymentV1Beta1ToHub,
			clusterv1beta1.Convert_v1beta2_MachineDeployment_To_v1beta1_MachineDeployment),
		kinds.MachinePool: withDefaults(new(coreadmission.MachinePool), conversion.ConvertMachinePoolV1Beta1ToHub,
			clusterv1beta1.Convert_v1beta2_MachinePool_To_v1beta1_MachinePool),
		kinds.MachineSet: withDefaults(new(coreadmission.MachineSet), conversion.ConvertMachineSetV1Beta1ToHub,
			clusterv1beta1.Convert_v1beta2_MachineSet_To_v1beta1_MachineSet),
		kinds.Machine: withDefaults(new(coreadmission.Machine), conversion.ConvertMachineV1Beta1ToHub,
			clusterv1beta1.Convert_v1beta2_Machine_To_v1beta1_Machine),
		kinds.MachineHealthCheck: withDefaults(new(coreadmission.MachineHealthCheck), conversion.ConvertMachineHealthCheckV1Beta1ToHub,
			clusterv1beta1.Convert_v1beta2_MachineHealthCheck_To_v1beta1_MachineHealthCheck),
		kinds.ClusterResourceSet: withDefaults(new(coreadmission.ClusterResourceSet), conversion.ConvertClusterResourceSetV1Beta1ToHub,
			addonsv1beta1.Convert_v1beta2_ClusterResourceSet_To_v1beta1_ClusterResourceSet),
		{Group: kinds.ControlPlaneGroup, Kind: "KubeadmControlPlane"}: controlPlane,
		{Group: kinds.ControlPlaneGroup, Kind: "KubeadmControlPlaneTemplate"}: hooks[
			kcpv1beta1.KubeadmControlPlaneTemplate, kcpv1.KubeadmControlPlaneTemplate]{
			toHub:  kcpconversion.ConvertKubeadmControlPlaneTemplateV1Beta1ToHub,
			create: new(kcpadmission.KubeadmControlPlaneTemplate).ValidateCreate,
			kubeadm: func(hub *kcpv1.KubeadmControlPlaneTemplate) *bootstrapv1.KubeadmConfigSpec {
				return &hub.Spec.Template.Spec.KubeadmConfigSpec
			},
		},
		{Group: kinds.BootstrapGroup, Kind: "KubeadmConfig"}: hooks[bootstrapv1beta1.KubeadmConfig, bootstrapv1.KubeadmConfig]{
			toHub: bootstrapconversion.ConvertKubeadmConfigV1Beta1ToHub, create: new(bootstrapadmission.KubeadmConfig).ValidateCreate,
			kubeadm: func(hub *bootstrapv1.KubeadmConfig) *bootstrapv1.KubeadmConfigSpec { return &hub.Spec },
		},
		{Group: kinds.BootstrapGroup, Kind: "KubeadmConfigTemplate"}: hooks[
			bootstrapv1beta1.KubeadmConfigTemplate, bootstrapv1.KubeadmConfigTemplate]{
			toHub:  bootstrapconversion.ConvertKubeadmConfigTemplateV1Beta1ToHub,
			create: new(bootstrapadmission.KubeadmConfigTemplate).ValidateCreate,
			kubeadm: func(hub *bootstrapv1.KubeadmConfigTemplate) *bootstrapv1.KubeadmConfigSpec {
				return &hub.Spec.Template.Spec
			},
		},
	}
})

// A mutator is a webhook of Cluster API's that both sets defaults and validates.
type mutator[Hub any] interface {
	Default(context.Context, *Hub) error
	ValidateCreate(context.Context, *Hub) (admission.Warnings, error)
	ValidateUpdate(ctx context.Context, from, to *Hub) (admission.Warnings, error)
}

func withDefaults[Old, Hub any](hook mutator[Hub], toHub func(context.Context, *Old, *Hub) error,
	fromHub func(*Hub, *Old, apiconversion.Scope) error,
) hooks[Old, Hub] {
	return hooks[Old, Hub]{
		toHub: toHub, fromHub: fromHub, setDefaults: hook.Default, create: hook.ValidateCreate, update: hook.ValidateUpdate,
	}
}

// withoutTopology prepares a Cluster for its webhook, which would ask a server for the class.
func withoutTopology(cluster *clusterv1.Cluster) {
	if cluster.Spec.Topology.IsDefined() {
		cluster.Spec.Topology, cluster.Spec.InfrastructureRef.Name = clusterv1.Topology{}, cluster.Name
	}
}
