package bootstrap

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Check returns the reasons for which a manifest could never become a management cluster with some providers' components.
func Check(objects, components []*manifest.Object) error {
	return errors.Join(checkKinds(objects, components), checkGates(objects, components), checkNetwork(objects), checkRoom(objects))
}

func checkKinds(objects, components []*manifest.Object) error {
	defined := map[schema.GroupKind]bool{}
	for _, object := range slices.Concat(components, objects) {
		if object.GroupKind() == kinds.CRD {
			defined[kinds.DefinedBy(object)] = true
		}
	}
	var missing []string
	for _, object := range objects {
		if kind := object.GroupKind(); !defined[kind] && !kinds.IsBuiltin(kind.Group) && !slices.Contains(missing, kind.String()) {
			missing = append(missing, kind.String())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	err := fmt.Errorf("the cluster has %s, which none of the selected providers defines", message.List(missing))
	return message.WithHint(err, message.Hint{
		CommandLine: "select their providers with --bootstrap, --control-plane, --ipam or --addon",
		API:         "select their providers in Providers",
	})
}

// gates has core's feature gate for each kind that it refuses without one, and the variable that sets the gate.
var gates = []struct {
	kind           schema.GroupKind
	gate, variable string
}{
	{kinds.ClusterClass, "ClusterTopology", "CLUSTER_TOPOLOGY"},
	{kinds.MachinePool, "MachinePool", "EXP_MACHINE_POOL"},
	{kinds.ClusterResourceSet, "ClusterResourceSet", "EXP_CLUSTER_RESOURCE_SET"},
}

func checkGates(objects, components []*manifest.Object) (err error) {
	var given []string
	for _, object := range components {
		if object.GetLabels()[clusterv1.ProviderNameLabel] != label.CoreName {
			continue
		}
		for _, container := range object.Maps("spec", "template", "spec", "containers") {
			given = append(given, gateSetting.FindAllString(fmt.Sprint(container["args"]), -1)...)
		}
	}
	for _, needed := range gates {
		isUsed := slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() == needed.kind })
		if isUsed && slices.Contains(given, needed.gate+"=false") {
			err = errors.Join(err, fmt.Errorf("the cluster has a %s, which Cluster API takes only if %s is true; give it that value",
				needed.kind.Kind, needed.variable))
		}
	}
	return err
}

var gateSetting = regexp.MustCompile(`\w+=(true|false)`)

// kubeadmControlPlane returns the spec of the control plane, or of a class's template for one, if kubeadm makes it. Other
// control planes bring a CNI, and have their own rules for where pods run.
func kubeadmControlPlane(objects []*manifest.Object) *manifest.Object {
	for _, object := range objects {
		path, isKubeadm := map[string]manifest.Path{
			"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec"},
			"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec"},
		}[object.GetKind()]
		if isKubeadm {
			spec, _ := path.In(object.Object).(map[string]any)
			return manifest.New(spec)
		}
	}
	return nil
}

var installsSomething = regexp.MustCompile(`\b(kubectl\b.*\b(apply|create)|helm\b.*\b(install|upgrade)|cni)\b`)

// checkNetwork errs on the side of a CNI: any add-on that is not a ClusterResourceSet, or a command that installs something, may be one.
func checkNetwork(objects []*manifest.Object) error {
	config := kubeadmControlPlane(objects)
	if config == nil || installsSomething.MatchString(fmt.Sprint(config.Object["postKubeadmCommands"])) {
		return nil
	}
	for _, object := range objects {
		var payload string
		switch kind := object.GroupKind(); {
		case kind.Group == kinds.AddonsGroup && kind != kinds.ClusterResourceSet:
			return nil
		case kind == kinds.Secret:
			for _, text := range kinds.SecretTexts(object) {
				payload += text
			}
		case kind == kinds.ConfigMap:
			payload = fmt.Sprint(object.Object["data"])
		}
		if strings.Contains(strings.ToLower(payload), "cni") {
			return nil
		}
	}
	return message.WithHint(errors.New("the cluster has no network plugin (CNI), so no controller could run on it"), message.Hint{
		CommandLine: "give the manifest of one with --set-file CLUSTER_RESOURCES=FILE, or pass --validate off if it comes in another way",
		API:         "give the manifest of one as CLUSTER_RESOURCES, or set ValidateOff if it comes in another way",
	})
}

// checkRoom refuses a cluster without workers whose control plane has kubeadm's taint, which cert-manager does not tolerate.
func checkRoom(objects []*manifest.Object) error {
	config := kubeadmControlPlane(objects)
	if config == nil || (manifest.Path{"initConfiguration", "nodeRegistration", "taints"}).In(config.Object) != nil {
		return nil
	}
	groups := slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool {
		return !contract.IsWorkers(object.GroupKind())
	})
	for _, list := range contract.WorkerLists {
		for _, entry := range contract.ClusterIn(objects).Maps("spec", "topology", "workers", list) {
			groups = append(groups, manifest.New(entry))
		}
	}
	for _, group := range groups {
		if count, isSet := group.Number("spec.replicas", "replicas"); count > 0 || !isSet {
			return nil
		}
	}
	return errors.New("the cluster has no workers, so cert-manager could not run on it; give it at least one")
}
