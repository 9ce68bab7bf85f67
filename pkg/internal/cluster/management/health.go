package management

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Health returns, by provider, what keeps its controllers from being ready. A provider without any is absent.
func (c *Cluster) Health(ctx context.Context) (map[string]string, error) {
	deployments, err := c.List(ctx, kube.Any(kinds.Deployment), "", "")
	health := map[string]string{}
	for _, deployment := range deployments {
		owner := ownerOf(deployment)
		if deployment.GetLabels()["app.kubernetes.io/instance"] == label.CertManagerName ||
			strings.HasPrefix(deployment.GetName(), label.CertManagerName) {
			owner = cmp.Or(owner, label.CertManagerName)
		}
		if health[owner] == "" {
			health[owner] = c.readinessOf(ctx, deployment).lack
		}
	}
	return health, err
}

// A Controller is one of a provider's Deployments.
type Controller struct {
	Provider   string
	Deployment *manifest.Object
	// Outage says why none of its pods runs, or is "". IsCertain says that this is more than a pod that is starting.
	Outage    string
	IsCertain bool
}

// Controllers returns those of all providers.
func Controllers(ctx context.Context, client *kube.Client) ([]Controller, error) {
	deployments, err := client.List(ctx, kube.Any(kinds.Deployment), "", label.ProviderKey)
	var controllers []Controller
	for _, deployment := range deployments {
		controller := Controller{Provider: ownerOf(deployment), Deployment: deployment}
		// A Deployment that is to have no pods counts as available.
		if count, isSet := deployment.Number("spec.replicas"); isSet && count == 0 {
			controller.Outage, controller.IsCertain = "it is scaled to 0", true
		} else if deployment.Condition("Available").Status != "True" {
			_, why := unready(deployment)
			trouble := podTrouble(ctx, client, deployment)
			controller.Outage, controller.IsCertain = "it is not available"+cmp.Or(trouble, why), trouble != ""
		}
		controllers = append(controllers, controller)
	}
	return controllers, err
}

// PodsOf returns a Deployment's pods.
func PodsOf(ctx context.Context, client *kube.Client, deployment *manifest.Object) ([]*manifest.Object, error) {
	selector, _, _ := unstructured.NestedStringMap(deployment.Object, "spec", "selector", "matchLabels")
	if len(selector) == 0 {
		return nil, nil
	}
	return client.List(ctx, kube.Any(schema.GroupKind{Kind: "Pod"}), deployment.GetNamespace(), labels.Set(selector).String())
}

// A readiness says why a Deployment does not yet run its latest spec. lack is "" if it does.
type readiness struct {
	lack      string
	isFromPod bool
}

// readinessOf asks the pods, which know more than the Deployment's conditions.
func (c *Cluster) readinessOf(ctx context.Context, deployment *manifest.Object) readiness {
	lack, why := unready(deployment)
	if lack == "" {
		return readiness{}
	}
	trouble := podTrouble(ctx, c.Client, deployment)
	return readiness{lack: lack + cmp.Or(trouble, why), isFromPod: trouble != ""}
}

// unready says what a Deployment lacks, and what its conditions say to that.
func unready(deployment *manifest.Object) (lack, why string) {
	name := fmt.Sprintf("Deployment %s/%s", deployment.GetNamespace(), deployment.GetName())
	available, progress := deployment.Condition("Available"), deployment.Condition("Progressing")
	switch {
	case available.Status != "True":
		return name + " to become available", cmp.Or(deployment.Condition("ReplicaFailure").Why(), available.Why())
	// During an update, the old pods keep it available.
	case deployment.IsStale(),
		progress.Reason != "" && progress.Reason != "NewReplicaSetAvailable" && progress.Reason != "DeploymentPaused":
		return name + " to roll out", progress.Why()
	}
	return "", ""
}

// podTrouble says in brackets what keeps one of a Deployment's pods from running, or returns "".
func podTrouble(ctx context.Context, client *kube.Client, deployment *manifest.Object) string {
	// Without the pods, the conditions still say something.
	pods, _ := PodsOf(ctx, client, deployment)
	for _, pod := range pods {
		if trouble := troubleOf(pod); trouble != "" && !pod.IsDeleting() {
			return trouble
		}
	}
	return ""
}

func troubleOf(pod *manifest.Object) string {
	if scheduled := pod.Condition("PodScheduled"); scheduled.Status == "False" {
		return scheduled.Why()
	}
	for _, fields := range append(pod.Maps("status", "initContainerStatuses"), pod.Maps("status", "containerStatuses")...) {
		status := manifest.New(fields)
		reason := status.Text("state", "waiting", "reason")
		if reason != "" && reason != "ContainerCreating" && reason != "PodInitializing" {
			text := reason + " of the container image " + status.Text("image") + ": " + status.Text("state", "waiting", "message")
			return manifest.Condition{Message: strings.TrimSuffix(text, ": ")}.Why()
		}
	}
	return ""
}
