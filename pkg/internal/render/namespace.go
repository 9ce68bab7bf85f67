package render

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// InjectCA is the annotation by which an object asks cert-manager for the CA of NAMESPACE/CERTIFICATE.
const InjectCA = "cert-manager.io/inject-ca-from"

// contractKind matches the kinds that Cluster API's contract requires to be namespaced.
var contractKind = regexp.MustCompile(`(Cluster|ClusterClass|Machine|Pool|Deployment|HealthCheck|ResourceSet|Config|ControlPlane|Template)$`)

// place puts each namespaced object in the cluster's namespace, and takes it from the others.
func (b *build) place(ctx context.Context, objects []*manifest.Object) error {
	local := b.CRDs(ctx, CRDOptions{Selected: b.plan.bundle.Provider, FetchPolicy: resolve.Local, Set: b.Set})
	for _, object := range objects {
		if b.elsewhere[object.Key()] {
			continue
		}
		find := b.find
		// A ytt plan must render without its base, so the base is asked only where nothing else tells.
		if b.plan.reach == resolve.Local && (object.GetNamespace() != "" || contractKind.MatchString(object.GetKind())) {
			find = local.Find
		}
		if err := setNamespace(object, b.result.Namespace, find); err != nil {
			return err
		}
	}
	return nil
}

func setNamespace(object *manifest.Object, namespace string, find kinds.Finder) error {
	if _, hasMetadata := object.Object["metadata"].(map[string]any); !hasMetadata {
		return nil
	}
	// Core's kinds are all namespaced, which saves fetching core to learn it.
	namespaced := object.GroupKind().Group == kinds.CoreGroup
	if !namespaced {
		var err error
		if namespaced, err = find.Namespaced(object.GroupKind()); err != nil {
			return err
		}
	}
	if !namespaced {
		namespace = ""
	}
	object.SetNamespace(namespace)
	return nil
}

// retarget points what refers to a release's own namespace at another, as clusterctl does. It must
// run while the objects are still in their original namespace.
func retarget(objects []*manifest.Object, namespace string) {
	for _, object := range objects {
		switch kind := object.GroupKind(); {
		case kind == kinds.Namespace:
			object.Put(namespace, "metadata", "name")
		case kind.Group == "rbac.authorization.k8s.io":
			for _, subject := range object.Maps("subjects") {
				if manifest.New(subject).Text("namespace") != "" {
					subject["namespace"] = namespace
				}
			}
		case kind == kinds.CRD:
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
