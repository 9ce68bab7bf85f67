package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// features checks that the machines which an object stands for can take their bootstrap config.
func (c *check) features(x *index, traits contract.Traits) {
	var config, infrastructure *check
	switch spec := c.machineSpec(); {
	case spec != nil:
		config, infrastructure = x.target(c, spec.With("bootstrap").With("configRef")...), x.target(c, spec.With("infrastructureRef")...)
	case c.object.GroupKind().Group == kinds.ControlPlaneGroup && c.controlPlaneMachineRef() != nil:
		config, infrastructure = c, x.target(c, c.controlPlaneMachineRef()...)
	}
	if config == nil || infrastructure == nil {
		return
	}
	// The config is read as it is written, so that the verdict does not depend on whether its CRD is cached.
	if format := config.settingAt("format"); format != nil && config.object.Text(format...) == string(bootstrapv1.Ignition) {
		return
	}
	limits := traits.CloudConfig(infrastructure.object)
	for _, field := range slices.Concat(limits.Refuses, limits.Ignores) {
		path := config.settingAt(field)
		if path == nil {
			continue
		}
		isReported := func(finding Finding) bool { return finding.Rule == RuleFeature && finding.Field == path.String() }
		value := path.In(config.object.Object)
		if items, isList := value.([]any); value == nil || isList && len(items) == 0 || slices.ContainsFunc(config.findings, isReported) {
			continue
		}
		outcome := "would ignore this"
		if slices.Contains(limits.Refuses, field) {
			outcome = "would not boot with this"
		}
		problem := fmt.Sprintf("the machines of a %s %s", infrastructure.object.GetKind(), outcome)
		config.report(Error, RuleFeature, path.String(), problem).Fix = "leave the field out"
	}
}

// settingAt returns where a config has a field, or nil. Stacks other than kubeadm may keep it in a map within their spec.
func (c *check) settingAt(field string) manifest.Path {
	at := c.configSpec()
	paths := []manifest.Path{at.With(field)}
	if spec, _ := at.In(c.object.Object).(map[string]any); !strings.HasPrefix(c.object.GetKind(), "Kubeadm") {
		for _, name := range slices.Sorted(maps.Keys(spec)) {
			paths = append(paths, at.With(name).With(field))
		}
	}
	return c.at(paths...)
}
