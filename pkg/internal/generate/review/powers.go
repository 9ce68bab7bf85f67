package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// addPowers adds what some objects may do to a cluster.
func (f facts) addPowers(objects []*manifest.Object) {
	for _, object := range objects {
		if !kinds.IsBuiltin(object.GroupKind().Group) {
			continue
		}
		switch object.GetKind() {
		case "Role", "ClusterRole":
			f.addRole(object.String(), decode[rbacv1.ClusterRole](object.Object))
		case "RoleBinding", "ClusterRoleBinding":
			binding := decode[rbacv1.RoleBinding](object.Object)
			for _, subject := range binding.Subjects {
				holder := strings.ReplaceAll(subject.Kind+"/"+subject.Namespace+"/"+subject.Name, "//", "/")
				f.addRights(object.String()+" to "+holder, binding.RoleRef.Kind+"/"+binding.RoleRef.Name)
			}
		case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
			for _, hook := range object.Maps("webhooks") {
				name := fmt.Sprint(strings.TrimSuffix(object.GetKind(), "Configuration"), "/", hook["name"])
				f[fact{"webhook", name}] = describeWebhook(hook)
			}
		case "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding":
			data, _ := json.Marshal(object.Object["spec"]) // it came from YAML
			f[fact{"policy", object.String()}] = fmt.Sprintf("%.19s", digest.FromBytes(data))
		case "Namespace":
			if level := object.GetLabels()["pod-security.kubernetes.io/enforce"]; level != "" {
				f[fact{"policy", object.String() + " enforces"}] = level
			}
		case "Pod":
			f.addPod(object.String(), decode[corev1.PodSpec](object.Object["spec"]))
		case "CronJob":
			f.addPod(object.String(),
				decode[corev1.PodSpec](manifest.Path{"spec", "jobTemplate", "spec", "template", "spec"}.In(object.Object)))
		case "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job":
			f.addPod(object.String(), decode[corev1.PodSpec](manifest.Path{"spec", "template", "spec"}.In(object.Object)))
		}
	}
}

// decode reads what fits of some content into a type. A variable that has no value may stand where a number belongs.
func decode[T any](content any) (typed T) {
	data, _ := json.Marshal(content)
	_ = json.Unmarshal(data, &typed)
	return typed
}

// addRights adds to the sorted list that describes a right.
func (f facts) addRights(name string, items ...string) {
	const subject = "right"
	if old := f[fact{subject, name}]; old != "" {
		items = append(strings.Split(old, ", "), items...)
	}
	f[fact{subject, name}] = strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", ")
}

// addRole adds the verbs on each resource, so that rules which are only grouped anew make no change.
func (f facts) addRole(name string, role rbacv1.ClusterRole) {
	for _, rule := range role.Rules {
		targets := slices.Clone(rule.NonResourceURLs)
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				target := strings.TrimSuffix(resource+"."+group, ".")
				if len(rule.ResourceNames) == 0 {
					targets = append(targets, target)
				}
				for _, only := range rule.ResourceNames {
					targets = append(targets, target+" named "+only)
				}
			}
		}
		for _, target := range targets {
			f.addRights(name+" on "+target, rule.Verbs...)
		}
	}
	for i := 0; role.AggregationRule != nil && i < len(role.AggregationRule.ClusterRoleSelectors); i++ {
		f.addRights(name+" aggregates", cmp.Or(metav1.FormatLabelSelector(&role.AggregationRule.ClusterRoleSelectors[i]), "*"))
	}
	for key := range role.Labels {
		if strings.Contains(key, "aggregate") {
			f.addRights(name+" is aggregated by", key)
		}
	}
}

func describeWebhook(fields map[string]any) string {
	hook := decode[admissionv1.ValidatingWebhook](fields)
	var parts []string
	for _, rule := range hook.Rules {
		parts = append(parts, fmt.Sprintf("%s of %s in %s/%s", joined(rule.Operations), joined(rule.Resources),
			joined(rule.APIGroups), joined(rule.APIVersions)))
	}
	parts = append(parts, "on failure "+string(*cmp.Or(hook.FailurePolicy, new(admissionv1.Fail))))
	if service := hook.ClientConfig.Service; service != nil {
		parts = append(parts, "by "+service.Name)
	} else if hook.ClientConfig.URL != nil {
		address, _, _ := strings.Cut(*hook.ClientConfig.URL, "?")
		parts = append(parts, "by "+address)
	}
	for _, selector := range []*metav1.LabelSelector{hook.NamespaceSelector, hook.ObjectSelector} {
		if selector.Size() > 0 {
			parts = append(parts, "where "+metav1.FormatLabelSelector(selector))
		}
	}
	for _, condition := range hook.MatchConditions {
		parts = append(parts, "if "+condition.Expression)
	}
	return strings.Join(parts, "; ")
}

func joined[T ~string](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, string(item))
	}
	return strings.Join(slices.Sorted(slices.Values(texts)), ",")
}

// addPod adds each privilege that a pod has, also those that it has because it does not give them up.
func (f facts) addPod(name string, pod corev1.PodSpec) {
	has := func(holder string, isTrue bool, what string) {
		if isTrue {
			f[fact{"privilege", holder + " " + what}] = ""
		}
	}
	has(name, pod.HostNetwork, "uses hostNetwork")
	has(name, pod.HostPID, "uses hostPID")
	has(name, pod.HostIPC, "uses hostIPC")
	has(name, true, "runs as the ServiceAccount "+cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default"))
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			has(name, true, "mounts the hostPath "+volume.HostPath.Path)
		}
	}
	shared := cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		holder, own := name+" "+container.Name, cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		capabilities := cmp.Or(own.Capabilities, &corev1.Capabilities{})
		profile := cmp.Or(own.SeccompProfile, shared.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined})
		has(holder, *cmp.Or(own.Privileged, new(false)), "is privileged")
		has(holder, *cmp.Or(own.AllowPrivilegeEscalation, new(true)), "may escalate its privileges")
		has(holder, !*cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(false)) &&
			*cmp.Or(own.RunAsUser, shared.RunAsUser, new(int64)) == 0,
			"may run as root")
		has(holder, profile.Type == corev1.SeccompProfileTypeUnconfined, "has no seccomp profile")
		has(holder, !slices.Contains(capabilities.Drop, "ALL"), "keeps the default capabilities")
		for _, capability := range capabilities.Add {
			has(holder, true, "has the capability "+string(capability))
		}
		for _, port := range container.Ports {
			has(holder, port.HostPort != 0, fmt.Sprint("uses the hostPort ", port.HostPort))
		}
	}
}
