package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// InjectCA is the annotation by which an object asks cert-manager for the CA of NAMESPACE/CERTIFICATE.
const InjectCA = "cert-manager.io/inject-ca-from"

// SetNamespace puts an object of a namespaced kind in a namespace, and clears the namespace of any other.
func (find Finder) SetNamespace(object *manifest.Object, namespace string) error {
	if _, hasMetadata := object.Object["metadata"].(map[string]any); !hasMetadata {
		return nil
	}
	// Core's kinds are all namespaced, which saves fetching core to learn it.
	namespaced := object.GroupKind().Group == CoreGroup
	if !namespaced {
		var err error
		namespaced, err = find.Namespaced(object.GroupKind())
		if err != nil {
			return err
		}
	}
	if !namespaced {
		namespace = ""
	}
	object.SetNamespace(namespace)
	return nil
}

// Retarget points what refers to a release's own namespace at another, as clusterctl does. It must
// run while the objects are still in their original namespace.
func Retarget(objects []*manifest.Object, namespace string) {
	const rbac = "rbac.authorization.k8s.io"
	own, accounts := map[string]bool{}, map[string]bool{}
	for _, object := range objects {
		switch kind := object.GroupKind(); {
		case kind == Namespace:
			own[object.GetName()] = true
		case kind == schema.GroupKind{Kind: "ServiceAccount"}:
			own[object.GetNamespace()], accounts[object.GetName()] = true, true
		case kind.Group != rbac:
			own[object.GetNamespace()] = true
		}
	}
	for _, object := range objects {
		switch kind := object.GroupKind(); {
		case kind == Namespace:
			object.Put(namespace, "metadata", "name")
		case kind.Group == rbac:
			for _, subject := range object.Maps("subjects") {
				stated, _ := subject["namespace"].(string)
				name, _ := subject["name"].(string)
				// kubebuilder leaves the word system where it knows no namespace.
				isOwn := own[stated] || stated == "system"
				// Where objects state no namespace, a binding may name the release's service account in default.
				isOwnAccount := own[""] && accounts[name] && stated == "default"
				if stated != "" && (isOwn || isOwnAccount) {
					subject["namespace"] = namespace
				}
			}
		case kind == CRD:
			retargetWebhook(object, namespace, manifest.Path{"spec", "conversion", "webhook"}.In(object.Object))
		case kind.Group == "admissionregistration.k8s.io":
			for _, webhook := range object.Maps("webhooks") {
				retargetWebhook(object, namespace, webhook)
			}
		case kind == schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}:
			names, _ := manifest.Path{"spec", "dnsNames"}.In(object.Object).([]any)
			for i, name := range names {
				if name, ok := name.(string); ok {
					names[i] = strings.Replace(name, "."+object.GetNamespace()+".", "."+namespace+".", 1)
				}
			}
		}
	}
}

func retargetWebhook(object *manifest.Object, namespace string, webhook any) {
	if service, ok := (manifest.Path{"clientConfig", "service"}).In(webhook).(map[string]any); ok {
		service["namespace"] = namespace
	}
	if _, certificate, ok := strings.Cut(object.Text("metadata", "annotations", InjectCA), "/"); ok {
		object.Put(namespace+"/"+certificate, "metadata", "annotations", InjectCA)
	}
}

// Namespaced reports whether a kind lives in namespaces. A kind that no CRD defines is taken to.
func (find Finder) Namespaced(kind schema.GroupKind) (bool, error) {
	if IsBuiltin(kind.Group) {
		return !slices.Contains(clusterScoped, kind.Kind), nil
	}
	definition, err := find(kind)
	return definition == nil || definition.Namespaced, err
}

var clusterScoped = []string{
	"APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle", "CSIDriver", "CSINode",
	"CustomResourceDefinition", "DeviceClass", "FlowSchema", "IngressClass", "IPAddress", "MutatingAdmissionPolicy",
	"MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy",
	"PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment",
	"VolumeAttributesClass",
}
