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
	config.bootstrapSize(x, infrastructure.object.GetKind(), limits.MaxBytes)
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

// bootstrapSize checks a config against the limit of its machines, which is 0 if they have none.
func (c *check) bootstrapSize(x *index, kind string, limit int) {
	path := c.settingAt("files")
	isReported := func(finding Finding) bool { return finding.Rule == RuleBoot && finding.Field == path.String() }
	if limit == 0 || path == nil || slices.ContainsFunc(c.findings, isReported) {
		return
	}
	spec, _ := c.configSpec().In(c.object.Object).(map[string]any)
	for name, value := range spec {
		if strings.Contains(strings.ToLower(name), "gzip") && value == true {
			return
		}
	}
	// The files alone are a lower bound. cloud-config also indents their lines, and has kubeadm's config and any certificates.
	const indent, ofWorker, ofControlPlane = 6, 1500, 12_000
	least, likely := 0, ofWorker
	if c.object.GroupKind().Group == kinds.ControlPlaneGroup {
		likely = ofControlPlane
	}
	for _, fields := range c.object.Maps(path...) {
		file := manifest.New(fields)
		content, from := file.Text("content"), reference{kind: kinds.Secret.Kind, namespace: c.object.GetNamespace()}
		from.name = file.Text("contentFrom", "secret", "name")
		if secret := x.find(from); secret != nil && !IsEncrypted(secret.object) {
			content = kinds.SecretTexts(secret.object)[file.Text("contentFrom", "secret", "key")]
		}
		least, likely = least+len(content), likely+len(content)+indent*strings.Count(content, "\n")
	}
	const fix = "put the large files into the machine image, or compress them with the encoding gzip+base64"
	if least > limit {
		c.report(Error, RuleBoot, path.String(),
			fmt.Sprintf("no machine would be made, since these have %d bytes and the %s takes at most %d",
				least, kind, limit)).Fix = fix
	} else if likely > limit {
		c.report(Warning, RuleBoot, path.String(),
			fmt.Sprintf("with these the bootstrap data has about %d bytes, and the %s takes at most %d",
				likely, kind, limit)).Fix = fix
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
