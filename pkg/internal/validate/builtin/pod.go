package builtin

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (e *errorList) pod(spec corev1.PodSpec, path *field.Path) {
	volumes, containers := map[string]bool{}, map[string]bool{}
	for i, volume := range spec.Volumes {
		e.volume(volume, path.Child("volumes").Index(i), volumes)
	}
	e.require(len(spec.Containers) > 0, path.Child("containers"))
	for i, container := range spec.Containers {
		e.container(container, path.Child("containers").Index(i), containers, volumes)
	}
	for i, container := range spec.InitContainers {
		e.container(container, path.Child("initContainers").Index(i), containers, volumes)
	}
	if spec.ServiceAccountName != "" {
		e.name(path.Child("serviceAccountName"), spec.ServiceAccountName, validation.IsDNS1123Subdomain, nil)
	}
	if spec.PriorityClassName != "" {
		e.name(path.Child("priorityClassName"), spec.PriorityClassName, validation.IsDNS1123Subdomain, nil)
	}
	oneOf(e, path.Child("dnsPolicy"), &spec.DNSPolicy, "ClusterFirstWithHostNet", "ClusterFirst", "Default", "None")
	e.add(metavalidation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector"))...)
	if security := spec.SecurityContext; security != nil {
		e.identity(path.Child("securityContext"), security.RunAsUser, security.RunAsGroup, security.SeccompProfile)
		notNegative(e, path.Child("securityContext", "fsGroup"), security.FSGroup)
	}
	for i, toleration := range spec.Tolerations {
		e.toleration(toleration, path.Child("tolerations").Index(i))
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		e.nodeAffinity(*spec.Affinity.NodeAffinity, path.Child("affinity", "nodeAffinity"))
	}
}

// choices counts the pointers that a struct sets, for those of which it must set one.
func choices[T any](union T) (count int) {
	for _, value := range reflect.ValueOf(union).Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() {
			count++
		}
	}
	return count
}

func (e *errorList) volume(volume corev1.Volume, path *field.Path, seen map[string]bool) {
	e.name(path.Child("name"), volume.Name, validation.IsDNS1123Label, seen)
	switch {
	case choices(volume.VolumeSource) > 1:
		e.add(field.Forbidden(path, "may not specify more than 1 volume type"))
	case volume.Secret != nil:
		e.require(volume.Secret.SecretName != "", path.Child("secret", "secretName"))
		e.mode(volume.Secret.DefaultMode, path.Child("secret", "defaultMode"))
	case volume.ConfigMap != nil:
		e.require(volume.ConfigMap.Name != "", path.Child("configMap", "name"))
		e.mode(volume.ConfigMap.DefaultMode, path.Child("configMap", "defaultMode"))
	case volume.HostPath != nil:
		e.require(volume.HostPath.Path != "", path.Child("hostPath", "path"))
		oneOf(e, path.Child("hostPath", "type"), volume.HostPath.Type,
			"DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")
	case volume.Projected != nil:
		e.mode(volume.Projected.DefaultMode, path.Child("projected", "defaultMode"))
		for i, source := range volume.Projected.Sources {
			if token := source.ServiceAccountToken; token != nil {
				at := path.Child("projected", "sources").Index(i).Child("serviceAccountToken")
				e.require(token.Path != "", at.Child("path"))
				if token.ExpirationSeconds != nil && *token.ExpirationSeconds < 600 {
					invalid(e, at.Child("expirationSeconds"), *token.ExpirationSeconds, "may not be less than 10 minutes")
				}
			}
		}
	}
}

func (e *errorList) mode(mode *int32, path *field.Path) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		invalid(e, path, *mode, "must be a number between 0 and 0777 (octal)")
	}
}

func (e *errorList) identity(path *field.Path, user, group *int64, profile *corev1.SeccompProfile) {
	notNegative(e, path.Child("runAsUser"), user)
	notNegative(e, path.Child("runAsGroup"), group)
	if at := path.Child("seccompProfile", "type"); profile != nil && e.require(profile.Type != "", at) {
		oneOf(e, at, &profile.Type, "Localhost", "RuntimeDefault", "Unconfined")
	}
}

func (e *errorList) toleration(toleration corev1.Toleration, path *field.Path) {
	oneOf(e, path.Child("effect"), &toleration.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	oneOf(e, path.Child("operator"), &toleration.Operator, "Equal", "Exists", "Lt", "Gt")
	switch isAny := toleration.Operator == corev1.TolerationOpExists; {
	case toleration.Key == "" && !isAny:
		invalid(e, path.Child("operator"), string(toleration.Operator), "must be Exists when the key is empty")
	case toleration.Value != "" && isAny:
		invalid(e, path.Child("value"), toleration.Value, "must be empty when the operator is Exists")
	case toleration.Key != "":
		e.add(metavalidation.ValidateLabelName(toleration.Key, path.Child("key"))...)
	}
}

func (e *errorList) nodeAffinity(affinity corev1.NodeAffinity, path *field.Path) {
	term := func(term corev1.NodeSelectorTerm, path *field.Path) {
		for i, expression := range term.MatchExpressions {
			at := path.Child("matchExpressions").Index(i)
			e.add(metavalidation.ValidateLabelName(expression.Key, at.Child("key"))...)
			e.require(expression.Operator != "", at.Child("operator"))
			oneOf(e, at.Child("operator"), &expression.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
			e.require(len(expression.Values) > 0 || expression.Operator != "In" && expression.Operator != "NotIn", at.Child("values"))
		}
	}
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := path.Child("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
		e.require(len(required.NodeSelectorTerms) > 0, at)
		for i, one := range required.NodeSelectorTerms {
			term(one, at.Index(i))
		}
	}
	for i, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i)
		invalid(e, at.Child("weight"), preferred.Weight, validation.IsInRange(int(preferred.Weight), 1, 100)...)
		term(preferred.Preference, at.Child("preference"))
	}
}

func (e *errorList) container(container corev1.Container, path *field.Path, seen, volumes map[string]bool) {
	e.name(path.Child("name"), container.Name, validation.IsDNS1123Label, seen)
	e.require(container.Image != "", path.Child("image"))
	oneOf(e, path.Child("imagePullPolicy"), &container.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	oneOf(e, path.Child("terminationMessagePolicy"), &container.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	ports, mounted := map[string]bool{}, map[string]bool{}
	for i, port := range container.Ports {
		at := path.Child("ports").Index(i)
		if port.Name != "" {
			e.name(at.Child("name"), port.Name, validation.IsValidPortName, ports)
		}
		e.port(at.Child("containerPort"), intstr.FromInt32(port.ContainerPort))
		oneOf(e, at.Child("protocol"), &port.Protocol, "TCP", "UDP", "SCTP")
	}
	for i, variable := range container.Env {
		e.variable(variable, path.Child("env").Index(i))
	}
	for i, mount := range container.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		if e.require(mount.Name != "", at.Child("name")) && !volumes[mount.Name] {
			e.add(field.NotFound(at.Child("name"), mount.Name))
		}
		e.name(at.Child("mountPath"), mount.MountPath, func(string) []string { return nil }, mounted)
	}
	e.probe(container.LivenessProbe, path.Child("livenessProbe"), false)
	e.probe(container.StartupProbe, path.Child("startupProbe"), false)
	e.probe(container.ReadinessProbe, path.Child("readinessProbe"), true)
	e.resources(container.Resources, path.Child("resources"))
	if security := container.SecurityContext; security != nil {
		at := path.Child("securityContext")
		e.identity(at, security.RunAsUser, security.RunAsGroup, security.SeccompProfile)
		if security.Privileged != nil && *security.Privileged && security.AllowPrivilegeEscalation != nil &&
			!*security.AllowPrivilegeEscalation {
			invalid(e, at, field.OmitValueType{}, "cannot set allowPrivilegeEscalation to false and privileged to true")
		}
	}
}

func (e *errorList) variable(variable corev1.EnvVar, path *field.Path) {
	e.name(path.Child("name"), variable.Name, validation.IsRelaxedEnvVarName, nil)
	from, at := variable.ValueFrom, path.Child("valueFrom")
	switch {
	case from == nil:
	case choices(*from) != 1 || variable.Value != "":
		invalid(e, at, field.OmitValueType{}, "must name one source, and there must be no value beside it")
	case from.FieldRef != nil && !strings.HasSuffix(from.FieldRef.FieldPath, "']"):
		e.require(from.FieldRef.FieldPath != "", at.Child("fieldRef", "fieldPath"))
		oneOf(e, at.Child("fieldRef", "fieldPath"), &from.FieldRef.FieldPath, "metadata.name", "metadata.namespace", "metadata.uid",
			"spec.nodeName", "spec.host", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	case from.SecretKeyRef != nil:
		e.name(at.Child("secretKeyRef", "name"), from.SecretKeyRef.Name, validation.IsDNS1123Subdomain, nil)
		e.name(at.Child("secretKeyRef", "key"), from.SecretKeyRef.Key, validation.IsConfigMapKey, nil)
	case from.ConfigMapKeyRef != nil:
		e.name(at.Child("configMapKeyRef", "name"), from.ConfigMapKeyRef.Name, validation.IsDNS1123Subdomain, nil)
		e.name(at.Child("configMapKeyRef", "key"), from.ConfigMapKeyRef.Key, validation.IsConfigMapKey, nil)
	}
}

func (e *errorList) probe(probe *corev1.Probe, path *field.Path, isReadiness bool) {
	if probe == nil {
		return
	}
	switch {
	case choices(probe.ProbeHandler) != 1:
		invalid(e, path, field.OmitValueType{}, "must specify one handler type")
	case probe.HTTPGet != nil:
		e.port(path.Child("httpGet", "port"), probe.HTTPGet.Port)
		oneOf(e, path.Child("httpGet", "scheme"), &probe.HTTPGet.Scheme, "HTTP", "HTTPS")
	case probe.TCPSocket != nil:
		e.port(path.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	}
	for name, value := range map[string]int32{
		"initialDelaySeconds": probe.InitialDelaySeconds, "timeoutSeconds": probe.TimeoutSeconds, "periodSeconds": probe.PeriodSeconds,
		"successThreshold": probe.SuccessThreshold, "failureThreshold": probe.FailureThreshold,
	} {
		notNegative(e, path.Child(name), &value)
	}
	if !isReadiness && probe.SuccessThreshold > 1 {
		invalid(e, path.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}

func (e *errorList) resources(resources corev1.ResourceRequirements, path *field.Path) {
	for part, list := range map[string]corev1.ResourceList{"limits": resources.Limits, "requests": resources.Requests} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			at, amount := path.Child(part).Key(string(name)), list[name]
			if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
				oneOf(e, at, &name, "cpu", "memory", "ephemeral-storage")
			}
			if limit, hasLimit := resources.Limits[name]; amount.Sign() < 0 || hasLimit && amount.Cmp(limit) > 0 {
				invalid(e, at, amount.String(), "must be between 0 and its limit")
			}
		}
	}
}
