// Package builtin has the API server's rules for Kubernetes' own kinds. Those for CRDs are the server's code. The others are in
// no library, so they are repeated here for the kinds of providers and add-ons, and a test compares them with a real server.
package builtin

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check returns what a server would refuse in a decoded object, apart from its metadata. It may change the object.
func Check(ctx context.Context, object runtime.Object) field.ErrorList {
	var e errorList
	spec := field.NewPath("spec")
	switch object := object.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		return checkCRD(ctx, object)
	case *corev1.Secret:
		return checkSecret(object)
	case *corev1.ConfigMap:
		return checkConfigMap(object)
	case *corev1.Service:
		e.service(object.Spec, spec)
	case *corev1.Pod:
		e.pod(object.Spec, spec)
	case *batchv1.Job:
		e.job(object.Spec, spec)
	case *batchv1.CronJob:
		e.job(object.Spec.JobTemplate.Spec, spec.Child("jobTemplate", "spec"))
	case *appsv1.Deployment:
		e.deployment(object.Spec, spec)
	case *appsv1.DaemonSet:
		e.workload(object.Spec.Selector, object.Spec.Template, spec)
	case *appsv1.StatefulSet:
		for _, claim := range object.Spec.VolumeClaimTemplates {
			pod := &object.Spec.Template.Spec
			pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: claim.Name})
		}
		e.workload(object.Spec.Selector, object.Spec.Template, spec)
	case *rbacv1.Role:
		e.rights(object.Rules, true)
	case *rbacv1.ClusterRole:
		e.rights(object.Rules, false)
	case *rbacv1.RoleBinding:
		e.binding(object.RoleRef, object.Subjects, true)
	case *rbacv1.ClusterRoleBinding:
		e.binding(object.RoleRef, object.Subjects, false)
	case *admissionv1.ValidatingWebhookConfiguration:
		e.webhooks(object.Webhooks)
	case *admissionv1.MutatingWebhookConfiguration:
		e.mutatingWebhooks(object.Webhooks)
	}
	return field.ErrorList(e)
}

type errorList field.ErrorList

func (e *errorList) add(errs ...*field.Error) { *e = append(*e, errs...) }

// require reports a field that is not there, and returns isThere.
func (e *errorList) require(isThere bool, path *field.Path) bool {
	if !isThere {
		e.add(field.Required(path, ""))
	}
	return isThere
}

// invalid reports each of a value's problems.
func invalid[T any](e *errorList, path *field.Path, value T, problems ...string) {
	for _, problem := range problems {
		e.add(field.Invalid(path, value, problem))
	}
}

// name requires a name that a rule takes, and that is not among those seen. seen may be nil.
func (e *errorList) name(path *field.Path, name string, rule func(string) []string, seen map[string]bool) {
	if !e.require(name != "", path) {
		return
	}
	invalid(e, path, name, rule(name)...)
	if seen[name] {
		e.add(field.Duplicate(path, name))
	} else if seen != nil {
		seen[name] = true
	}
}

// oneOf reports a value that is neither nil, nor empty, nor allowed.
func oneOf[T ~string](e *errorList, path *field.Path, value *T, allowed ...T) {
	if value != nil && *value != "" && !slices.Contains(allowed, *value) {
		e.add(field.NotSupported(path, string(*value), allowed))
	}
}

func notNegative[T int32 | int64](e *errorList, path *field.Path, value *T) {
	if value != nil && *value < 0 {
		invalid(e, path, *value, "must be greater than or equal to 0")
	}
}
