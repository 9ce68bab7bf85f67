package diagnose

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// The next steps that need none of lcm's commands.
var (
	endpointStep = step("check the cluster's load balancer, the API servers behind it, and the route from the management cluster")
	etcdStep     = step("compare `etcdctl member list` with the control plane's machines, and clear any alarm")
	budgetStep   = step("in the cluster, give the pods room to run elsewhere, or relax the PodDisruptionBudget")
	hookStep     = step("check the controller that owns the hook; if it is gone for good, remove the annotation")
)

func step(text string) message.Hint { return message.Hint{CommandLine: text, API: text} }

// stepWith returns a step in which %s stands for one of lcm's commands on the cluster, or for its method.
func (j *judge) stepWith(text, command, method string, arguments ...string) message.Hint {
	line := "lcm cluster " + command + " " + j.cluster().GetName()
	for _, argument := range arguments {
		line += " " + argument
	}
	line = "`" + line + " -n " + j.cluster().GetNamespace() + "`"
	return message.Hint{CommandLine: fmt.Sprintf(text, line), API: fmt.Sprintf(text, method)}
}

func (j *judge) resumeStep(object *manifest.Object) message.Hint {
	if object == j.cluster() {
		return j.stepWith("unless it is being moved, resume it with %s", "resume", "ResumeCluster")
	}
	return step("remove its spec.paused, or its annotation cluster.x-k8s.io/paused")
}

func deploymentStep(deployment *manifest.Object) message.Hint {
	look := fmt.Sprintf("see `kubectl describe deployment %s -n %s`; ", deployment.GetName(), deployment.GetNamespace())
	return message.Hint{
		CommandLine: look + "scale it up, or correct the provider with `lcm management-cluster apply`",
		API:         look + "scale it up, or correct the provider with ApplyManagementCluster",
	}
}

func controllerStep(kind string) message.Hint {
	check := "check that the provider of " + kind + " is installed, runs, and has the feature turned on: "
	return message.Hint{CommandLine: check + "see `lcm management-cluster get`", API: check + "see GetManagementCluster"}
}

func (j *judge) createStep(key manifest.Key) message.Hint {
	return j.stepWith("create "+key.String()+"; if it is of the cluster's manifest, %s makes it again", "upgrade", "UpgradeCluster")
}

func (j *judge) correctStep(what string) message.Hint {
	return j.stepWith("correct "+what+", or undo the last change with %s", "rollback", "RollbackCluster")
}

func (j *judge) logsStep() message.Hint {
	return j.stepWith("read the controllers' logs, which %s collects", "diagnose", "DiagnoseCluster with an OutputFile",
		"--output-file", j.cluster().GetName()+".tar.gz")
}

func (j *judge) providerStep() message.Hint {
	return j.stepWith("check the machine image, size, quota and credentials at the provider; %s undoes a bad change", "rollback",
		"RollbackCluster")
}

func (j *judge) bootStep() message.Hint {
	return j.stepWith("read the machine's boot log, and correct its commands, files or machine image; %s undoes a bad change",
		"rollback", "RollbackCluster")
}

func (j *judge) joinStep() message.Hint {
	return j.stepWith("read the machine's boot log and its kubelet's, and check that it reaches the API server and that "+
		"a cloud controller sets its provider ID; %s undoes a bad change", "rollback", "RollbackCluster")
}

func (j *judge) cniStep() message.Hint {
	hint := j.stepWith("install a CNI, for example with %s", "upgrade", "UpgradeCluster", "--set-file", "CLUSTER_RESOURCES=cni.yaml")
	hint.API += " and its manifest as CLUSTER_RESOURCES"
	return hint
}

func (j *judge) cniPodsStep() message.Hint {
	return j.stepWith("check that the cluster has a CNI and that its pod runs on this node; %s gives you access",
		"kubeconfig get", "GetKubeconfig")
}

func (j *judge) replaceStep(repair string, machine *manifest.Object) message.Hint {
	return j.stepWith(repair+", or replace the machine with %s", "machine delete", "DeleteMachine", machine.GetName())
}

func (j *judge) unblockStep(machine *manifest.Object) message.Hint {
	return j.stepWith("remove it with %s; the next apply, upgrade or rollback does so too",
		"machine delete", "DeleteMachine", machine.GetName())
}

func (j *judge) deleteOutdatedStep() message.Hint {
	return j.stepWith("delete each with %s", "machine delete", "DeleteMachine", "MACHINE")
}

func (j *judge) preflightStep() message.Hint {
	return j.stepWith("clear what blocks it; %s shows each machine's version and state", "machine list", "ListMachines")
}

func (j *judge) drainStep(machine *manifest.Object) message.Hint {
	return j.stepWith("see why the pods on the node "+contract.NodeOf(machine)+" do not end; %s gives you access",
		"kubeconfig get", "GetKubeconfig")
}

func finalizerStep(object *manifest.Object) message.Hint {
	return step("check the controller that owns the finalizer; if it is gone for good, remove the finalizer from " + object.String() +
		", and delete by hand what it guarded")
}

func (j *judge) finishStep() message.Hint {
	return j.stepWith("unless it is still running or is to be undone, finish it with %s", "upgrade", "UpgradeCluster")
}
