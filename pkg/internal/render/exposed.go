package render

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// warnOfExposed names each object other than a Secret that got a secret of the environment. A template
// can name any variable, so the user may not know that it was read.
func (s *scope) warnOfExposed(owner string, objects []*manifest.Object) {
	used := s.Set.Used()
	for _, name := range slices.Sorted(maps.Keys(used)) {
		value := used[name]
		if value.Source != values.Environment || !value.HoldsSecret() {
			continue
		}
		for _, object := range objects {
			if object.GroupKind() == kinds.Secret || !holds(object, value) {
				continue
			}
			// The warning names the plan or the overlay that first put it there.
			first := object
			for first.Before != nil && holds(first.Before, value) {
				first = first.Before
			}
			s.notify.Warnf("%s puts the secret %s from the environment into %s, which is not a Secret",
				cmp.Or(first.Overlay, owner), value.Key, object)
		}
	}
}

// holds reports whether a value's secret is in an object, as it is or in base64, or filled one of its slots.
func holds(object *manifest.Object, value *values.Value) (found bool) {
	var forms []string
	for _, secret := range value.Secrets() {
		forms = append(forms, strings.TrimSpace(secret), base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	manifest.Walk(object.Object, func(_ manifest.Path, content any) {
		text, _ := content.(string)
		found = found || slices.ContainsFunc(forms, func(form string) bool { return len(form) > 3 && strings.Contains(text, form) })
	})
	for ; object != nil && !found; object = object.Before {
		found = slices.ContainsFunc(object.Slots, func(slot manifest.Slot) bool { return slices.Contains(slot.Variables, value.Key) })
	}
	return found
}
