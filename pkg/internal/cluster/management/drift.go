package management

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

const gatePrefix = "feature gate "

// drift lists the settings of a live object that wanted would change. Another installer's values
// cannot be read back, but a forgotten one shows here. A removed argument is reported only if the
// provider's version is unchanged, since a new release may drop arguments itself.
func drift(live, wanted *manifest.Object, sameVersion bool) []string {
	before, after := settings(live), settings(wanted)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		value, stays := after[name]
		switch {
		case !stays && sameVersion && (strings.HasPrefix(name, "-") || strings.HasPrefix(name, gatePrefix)):
			lines = append(lines, fmt.Sprintf("%s: %s is removed", live, name))
		case !stays || value == before[name]:
		case live.GroupKind() == kinds.Secret,
			values.Value{Key: name, Text: before[name]}.HoldsSecret(), values.Value{Key: name, Text: value}.HoldsSecret():
			lines = append(lines, fmt.Sprintf("%s: %s changes", live, name))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s changes from %s to %s", live, name, before[name], value))
		}
	}
	return lines
}

// settings returns a Secret's entries, or the flags, feature gates and environment of a workload.
func settings(object *manifest.Object) map[string]string {
	if object.GroupKind() == kinds.Secret {
		return kinds.SecretData(object)
	}
	found := map[string]string{}
	for _, container := range object.Maps("spec", "template", "spec", "containers") {
		arguments, _ := container["args"].([]any)
		for i := 0; i < len(arguments); i++ {
			name, value, isJoined := strings.Cut(fmt.Sprint(arguments[i]), "=")
			if !isJoined && strings.HasPrefix(name, "-") && i+1 < len(arguments) && !strings.HasPrefix(fmt.Sprint(arguments[i+1]), "-") {
				i++
				value = fmt.Sprint(arguments[i])
			}
			if _, inOtherContainer := found[name]; inOtherContainer {
				name += fmt.Sprint(" of ", container["name"])
			}
			if name != "--feature-gates" {
				found[name] = value
				continue
			}
			for gate := range strings.SplitSeq(value, ",") {
				name, value, _ := strings.Cut(gate, "=")
				found[gatePrefix+name] = value
			}
		}
		for _, variable := range manifest.New(container).Maps("env") {
			found[fmt.Sprint(variable["name"])] = manifest.New(variable).Text("value")
		}
	}
	return found
}
