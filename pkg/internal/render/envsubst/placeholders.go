package envsubst

import (
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// RenderWithPlaceholders renders a template even if values are missing: a required variable that lookup
// lacks stays as ${NAME}. lookup may be nil.
func (t *Template) RenderWithPlaceholders(lookup Lookup) ([]*manifest.Object, error) {
	return t.Render(Inputs{Lookup: placeholders(t, lookup), Find: kinds.NoCRDs, Notify: new(message.Notifier), Placeholders: true})
}

func placeholders(template *Template, lookup Lookup) Lookup {
	required := map[string]bool{}
	for _, variable := range template.Variables() {
		required[variable.Name] = variable.Required
	}
	return func(name string) (values.Value, bool) {
		if lookup != nil {
			if value, isSet := lookup(name); isSet {
				return value, true
			}
		}
		if required[name] {
			return values.Value{Text: "${" + name + "}"}, true
		}
		return values.Value{}, false
	}
}
