package validate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// payload checks what a ClusterResourceSet would apply from a Secret or a ConfigMap.
func (c *check) payload(holder *check, parsed *yamldoc.Reuser) []Finding {
	reporter := &check{object: holder.object}
	isSecret := holder.object.GroupKind() == kinds.Secret
	if isSecret && holder.object.Text("type") != addon.SecretType {
		reporter.report(Warning, RulePayload, "type", fmt.Sprintf("%s reads only Secrets of type %s", c.object, addon.SecretType))
	}
	for _, name := range []string{"data", "stringData"} {
		entries, _ := holder.object.Object[name].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			data := []byte(holder.object.Text(name, key))
			if isSecret && name == "data" {
				data, _ = base64.StdEncoding.DecodeString(string(data)) // the Secret's own check reports bad base64
			}
			if err := checkPayload(key, data, parsed); err != nil {
				reporter.report(Warning, RulePayload, name+"."+key,
					fmt.Sprintf("%s cannot apply this, as it is not YAML of Kubernetes objects: %v", c.object, err))
			}
		}
	}
	return reporter.findings
}

func checkPayload(key string, data []byte, parsed *yamldoc.Reuser) error {
	source, err := fileset.DecodeSource(key, data)
	if err != nil {
		return err
	}
	roots, err := parsed.Parse(key, 0, string(source))
	for _, root := range roots {
		objects := []*yaml.Node{root}
		// Core also takes a JSON list of objects.
		if root.Kind == yaml.SequenceNode {
			objects = root.Content
		}
		for _, object := range objects {
			if yamldoc.Text(object, "kind") == "" {
				return fmt.Errorf("%s:%d: not a map with a kind", key, object.Line)
			}
		}
	}
	return cmp.Or(err, yamldoc.CheckSlips(key, roots))
}
