package conformance

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// onMetadata returns a check of metadata.yaml, from a function that says what is wrong with it.
func onMetadata(fault func(s *subject, metadata *layout.Metadata) (broken bool, message string)) func(*subject, reporter) {
	return func(s *subject, r reporter) {
		if metadata, err := layout.ReadMetadata(s.Files); err == nil && s.isProvider() {
			if broken, message := fault(s, metadata); message != "" {
				r.add(broken, s.Bundle.Name, layout.MetadataFile, "%s", message)
			}
		}
	}
}

func when(condition bool, message string) string {
	if condition {
		return message
	}
	return ""
}

var releaseRules = []Rule{
	{ID: "ct-files", Fix: "add metadata.yaml and TYPE-components.yaml, or a base that has them", check: func(s *subject, r reporter) {
		if _, err := layout.ReadMetadata(s.Files); err != nil && s.isProvider() {
			r.add(true, s.Bundle.Name, layout.MetadataFile, "%v", err)
		}
		if s.ComponentsFile == "" && s.kind != label.Overlay {
			r.add(true, s.Bundle.Name, string(s.kind)+"-components.yaml", "there is no components file")
		}
	}},
	{ID: "md-api-version", Fix: "set apiVersion: " + label.ClusterctlAPIVersion,
		check: onMetadata(func(_ *subject, m *layout.Metadata) (bool, string) {
			return true, when(m.APIVersion != label.ClusterctlAPIVersion, "the apiVersion is "+strconv.Quote(m.APIVersion))
		})},
	{ID: "md-kind", Fix: "set kind: Metadata", check: onMetadata(func(_ *subject, m *layout.Metadata) (bool, string) {
		return m.Kind != "", when(m.Kind != "Metadata", "the kind is "+strconv.Quote(m.Kind))
	})},
	{ID: "md-series", Fix: "list releaseSeries, each with major, minor and contract",
		check: onMetadata(func(_ *subject, m *layout.Metadata) (bool, string) {
			return true, when(len(m.ReleaseSeries) == 0, "there are no release series")
		})},
	{ID: "md-series-match", Fix: "add this version's major and minor to releaseSeries",
		check: onMetadata(func(s *subject, m *layout.Metadata) (bool, string) {
			return true, when(len(m.ReleaseSeries) > 0 && s.contract == "", "no release series gives a contract for "+s.Bundle.Version)
		})},
	{ID: "md-contract", Fix: "implement and declare contract v1beta2",
		check: onMetadata(func(s *subject, _ *layout.Metadata) (bool, string) {
			return true, when(s.contract != "" && !layout.Accepts(v1beta2, s.contract), "core does not take contract "+s.contract)
		})},
	{ID: "var-prefix", Fix: "start the names of the components' variables with the provider's", check: func(s *subject, r reporter) {
		prefix := strings.ToUpper(strings.ReplaceAll(label.Short(s.Bundle.Name), "-", "_"))
		var others []string
		for _, variable := range s.ComponentVariables {
			// Feature gates and the controllers' common flags are shared on purpose.
			if !strings.Contains(variable.Name, prefix) && !strings.HasPrefix(variable.Name, "CAP") &&
				!strings.HasPrefix(variable.Name, "EXP_") && variable.Name != "CLUSTER_TOPOLOGY" {
				others = append(others, variable.Name)
			}
		}
		if len(others) > 0 && s.isProvider() {
			r.add(false, s.Bundle.Name, s.ComponentsFile, "these may collide with other providers' variables: %s", message.List(others))
		}
	}},
	{ID: "bundle-plan", Fix: "set defaultPlan to a plan of the bundle", check: func(s *subject, r reporter) {
		if name := s.Bundle.Spec.DefaultPlan; name != "" {
			if _, err := layout.ChoosePlan(s.Plans, name); err != nil {
				r.add(true, s.Bundle.Name, bundle.ProviderFile, "%v", err)
			}
		}
	}},
}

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
		if want := string(s.kind) + "-components.yaml"; s.ComponentsFile != want {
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
	{ID: "co-image", Fix: "name images with their registry and a tag or digest", check: onComponents(func(s *subject, r reporter) {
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

const skipNameCheck = label.ClusterctlKey + "/skip-crd-name-preflight-check"
