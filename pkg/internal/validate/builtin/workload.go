package builtin

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (e *errorList) deployment(spec appsv1.DeploymentSpec, path *field.Path) {
	e.workload(spec.Selector, spec.Template, path)
	notNegative(e, path.Child("replicas"), spec.Replicas)
	notNegative(e, path.Child("minReadySeconds"), &spec.MinReadySeconds)
	notNegative(e, path.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit)
	oneOf(e, path.Child("strategy", "type"), &spec.Strategy.Type, "Recreate", "RollingUpdate")
	if spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && spec.Strategy.RollingUpdate != nil {
		e.add(field.Forbidden(path.Child("strategy", "rollingUpdate"), "may not be specified when the type is Recreate"))
	}
}

func (e *errorList) job(spec batchv1.JobSpec, path *field.Path) {
	policy := path.Child("template", "spec", "restartPolicy")
	e.require(spec.Template.Spec.RestartPolicy != "", policy)
	oneOf(e, policy, &spec.Template.Spec.RestartPolicy, "OnFailure", "Never")
	e.pod(spec.Template.Spec, path.Child("template", "spec"))
}

// workload checks what keeps some pods running.
func (e *errorList) workload(selector *metav1.LabelSelector, template corev1.PodTemplateSpec, path *field.Path) {
	metadata := path.Child("template", "metadata")
	if e.require(selector != nil && selector.Size() > 0, path.Child("selector")) {
		e.selector(selector, path.Child("selector"))
		if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil && !parsed.Matches(labels.Set(template.Labels)) {
			invalid(e, metadata.Child("labels"), field.OmitValueType{}, "the selector does not match them")
		}
	}
	e.add(metavalidation.ValidateLabels(template.Labels, metadata.Child("labels"))...)
	e.add(apivalidation.ValidateAnnotations(template.Annotations, metadata.Child("annotations"))...)
	oneOf(e, path.Child("template", "spec", "restartPolicy"), &template.Spec.RestartPolicy, "Always")
	e.pod(template.Spec, path.Child("template", "spec"))
}

func (e *errorList) selector(selector *metav1.LabelSelector, path *field.Path) {
	e.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
}

func (e *errorList) service(spec corev1.ServiceSpec, path *field.Path) {
	oneOf(e, path.Child("type"), &spec.Type, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	oneOf(e, path.Child("sessionAffinity"), &spec.SessionAffinity, "ClientIP", "None")
	e.add(metavalidation.ValidateLabels(spec.Selector, path.Child("selector"))...)
	e.require(len(spec.Ports) > 0 || spec.ClusterIP == corev1.ClusterIPNone ||
		spec.Type == corev1.ServiceTypeExternalName, path.Child("ports"))
	names, taken := map[string]bool{}, map[corev1.ServicePort]bool{}
	for i, port := range spec.Ports {
		at := path.Child("ports").Index(i)
		if len(spec.Ports) > 1 || port.Name != "" {
			e.name(at.Child("name"), port.Name, validation.IsDNS1123Label, names)
		}
		e.port(at.Child("port"), intstr.FromInt32(port.Port))
		oneOf(e, at.Child("protocol"), &port.Protocol, "TCP", "UDP", "SCTP")
		if port.TargetPort.IntVal != 0 || port.TargetPort.StrVal != "" {
			e.port(at.Child("targetPort"), port.TargetPort)
		}
		number := corev1.ServicePort{Port: port.Port, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
		if taken[number] {
			e.add(field.Duplicate(at, port.Port))
		}
		taken[number] = true
	}
}

func (e *errorList) port(path *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		invalid(e, path, port.StrVal, validation.IsValidPortName(port.StrVal)...)
	} else {
		invalid(e, path, port.IntVal, validation.IsValidPortNum(int(port.IntVal))...)
	}
}
