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

// A Drift is a setting that another installer made, and that an apply would undo.
type Drift struct {
	object            manifest.Key
	setting, from, to string
	isRemoved         bool
}

// String describes the change, without the value of a secret.
func (d Drift) String() string {
	switch {
	case d.isRemoved:
		return fmt.Sprintf("%s: %s is removed", d.object, d.setting)
	case d.object.GroupKind == kinds.Secret,
		values.Value{Key: d.setting, Text: d.from}.HoldsSecret(), values.Value{Key: d.setting, Text: d.to}.HoldsSecret():
		return fmt.Sprintf("%s: %s changes", d.object, d.setting)
	}
	return fmt.Sprintf("%s: %s changes from %s to %s", d.object, d.setting, d.from, d.to)
}

// drift lists the settings of a live object that wanted would change. Another installer's values
// cannot be read back, but a forgotten one shows here. A removed argument is reported only if the
// provider's version is unchanged, since a new release may drop arguments itself.
func drift(live, wanted *manifest.Object, sameVersion bool) []Drift {
	before, after := settings(live), settings(wanted)
	var found []Drift
	for _, name := range slices.Sorted(maps.Keys(before)) {
		value, stays := after[name]
		isArgument := strings.HasPrefix(name, "-") || strings.HasPrefix(name, gatePrefix)
		if stays && value != before[name] || !stays && sameVersion && isArgument {
			found = append(found, Drift{object: live.Key(), setting: name, from: before[name], to: value, isRemoved: !stays})
		}
	}
	return found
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
