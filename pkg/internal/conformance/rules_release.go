package conformance

import (
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bundle"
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
			r.add(true, s.Bundle.Name, s.kind.ComponentsFile(), "there is no components file")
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
				r.add(true, s.Bundle.Name, bundle.ProviderFile, "%s", message.ForCommandLine(err))
			}
		}
	}},
}
