package conformance

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

const skipNameCheck = label.ClusterctlKey + "/skip-crd-name-preflight-check"

// onComponents returns a check that runs where a provider has readable components.
func onComponents(check func(s *subject, r reporter)) func(*subject, reporter) {
	return func(s *subject, r reporter) {
		if s.isProvider() && s.Components != nil {
			check(s, r)
		}
	}
}

func ofKind(objects []*manifest.Object, kind schema.GroupKind) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool { return object.GroupKind() != kind })
}

var componentRules = []Rule{
	{ID: "co-file-name", Fix: "call the file TYPE-components.yaml", check: onComponents(func(s *subject, r reporter) {
		if want := s.kind.ComponentsFile(); s.ComponentsFile != want {
			r.add(false, s.Bundle.Name, s.ComponentsFile, "the usual name is %s", want)
		}
	})},
	{ID: "co-namespace-max", Fix: "keep one Namespace object", check: onComponents(func(s *subject, r reporter) {
		if namespaces := ofKind(s.Components, kinds.Namespace); len(namespaces) > 1 {
			r.on(true, namespaces[1], "this is a second Namespace")
		}
	})},
	{ID: "co-namespace", Fix: "add a Namespace object", check: onComponents(func(s *subject, r reporter) {
		if len(ofKind(s.Components, kinds.Namespace)) == 0 {
			r.add(false, s.Bundle.Name, s.ComponentsFile, "without a Namespace, clusterctl's users must name one")
		}
	})},
	{ID: "co-same-namespace", Fix: "keep all objects in the provider's namespace", check: onComponents(func(s *subject, r reporter) {
		namespaces := ofKind(s.Components, kinds.Namespace)
		for _, object := range s.Components {
			if len(namespaces) == 1 && object.GetNamespace() != "" && object.GetNamespace() != namespaces[0].GetName() {
				r.on(false, object, "it will be moved from namespace %s to %s", object.GetNamespace(), namespaces[0].GetName())
			}
		}
	})},
	{ID: "co-deployment", Fix: "run the controller as a Deployment", check: onComponents(func(s *subject, r reporter) {
		if len(ofKind(s.Components, kinds.Deployment)) == 0 {
			r.add(false, s.Bundle.Name, s.ComponentsFile, "there is no Deployment")
		}
	})},
	// clusterctl installs such a provider, but does not wait for it, and the operator cannot configure it.
	{ID: "co-manager", Fix: "call the controller's container manager", check: onComponents(func(s *subject, r reporter) {
		deployments := ofKind(s.Components, kinds.Deployment)
		if len(deployments) > 0 && !slices.ContainsFunc(deployments, func(deployment *manifest.Object) bool {
			return slices.ContainsFunc(deployment.Maps("spec", "template", "spec", "containers"), func(container map[string]any) bool {
				return container["name"] == "manager"
			})
		}) {
			r.on(false, deployments[0], "no container is called manager")
		}
	})},
	{ID: "co-image", Fix: "name container images with their registry and a tag or digest",
		check: onComponents(func(s *subject, r reporter) {
			for _, deployment := range ofKind(s.Components, kinds.Deployment) {
				for _, image := range images.Find(deployment) {
					if !images.IsQualified(image) && !strings.Contains(image, "${") {
						r.on(false, deployment, "image %s is not fully qualified", image)
					}
				}
			}
		})},
	{ID: "co-label", Fix: "label every object " + label.ProviderKey + ": NAME", check: onComponents(func(s *subject, r reporter) {
		others := slices.DeleteFunc(slices.Clone(s.Components), func(object *manifest.Object) bool {
			return object.GetLabels()[label.ProviderKey] == s.Bundle.Name
		})
		if len(others) > 0 {
			r.on(false, others[0], "the label is missing or differs, on %s in all", message.Count(len(others), "object"))
		}
	})},
	{ID: "co-crd-name", Fix: "name the CRD by the English plural of its kind, or annotate it " + skipNameCheck,
		check: onComponents(func(s *subject, r reporter) {
			for _, c := range s.crds {
				if _, skipped := c.GetAnnotations()[skipNameCheck]; !skipped && c.GetName() != c.contractName() {
					c.report(r, true, "clusterctl refuses a CRD that is not called %s", c.contractName())
				}
			}
		})},
	{ID: "co-inject-ca", Fix: "write the annotation as NAMESPACE/CERTIFICATE", check: onComponents(func(s *subject, r reporter) {
		for _, object := range s.Components {
			if from, ok := object.GetAnnotations()[kinds.InjectCA]; ok && strings.Count(from, "/") != 1 {
				r.on(true, object, "%s is %q", kinds.InjectCA, from)
			}
		}
	})},
}
