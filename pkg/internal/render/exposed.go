package render

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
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
		exposes, _ := syncx.Map(syncx.Cores(), objects, func(object *manifest.Object) (bool, error) {
			return object.GroupKind() != kinds.Secret && holds(object, value), nil
		})
		for i, object := range objects {
			if !exposes[i] {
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
	for _, text := range value.Secrets() {
		forms = append(forms, strings.TrimSpace(text), base64.StdEncoding.EncodeToString([]byte(text)))
	}
	manifest.Walk(object.Object, func(_ manifest.Path, content any) {
		text, _ := content.(string)
		found = found || slices.ContainsFunc(forms, func(form string) bool { return len(form) > 3 && strings.Contains(text, form) })
	})
	return found || fillsSlot(object, value)
}

func fillsSlot(object *manifest.Object, value *values.Value) (found bool) {
	for ; object != nil && !found; object = object.Before {
		found = slices.ContainsFunc(object.Slots, func(slot manifest.Slot) bool { return slices.Contains(slot.Variables, value.Key) })
	}
	return found
}

// An Exposure is a field outside a Secret that holds a secret. Variable is "" if a template or an overlay spells it out.
type Exposure struct {
	Object   *manifest.Object
	Path     manifest.Path
	Variable string
}

// Exposures returns the fields that hold a secret variable's value, or that look as if they held a secret.
func Exposures(objects []*manifest.Object, used values.Layer) (found []Exposure) {
	var secrets []*values.Value
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if value := used[name]; value != nil && values.IsSecret(name) && value.HoldsSecret() {
			secrets = append(secrets, value)
		}
	}
	for _, object := range objects {
		if object.GroupKind() == kinds.Secret || object.GroupKind() == kinds.CRD {
			continue
		}
		manifest.Walk(object.Object, func(path manifest.Path, content any) {
			text, _ := content.(string)
			// A variable such as CLOUD_SECRET may hold only the name of one.
			if text == "" || namesSomething.MatchString(path[len(path)-1]) || slices.ContainsFunc(path, isReference) {
				return
			}
			decoded := secret.Decode(text)
			if i := slices.IndexFunc(secrets, func(value *values.Value) bool { return fills(value, object, text, decoded) }); i >= 0 {
				found = append(found, Exposure{Object: object, Path: slices.Clone(path), Variable: secrets[i].Key})
			} else if looksSecret(object, path, text) {
				found = append(found, Exposure{Object: object, Path: slices.Clone(path)})
			}
		})
	}
	slices.SortStableFunc(found, func(a, b Exposure) int {
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), slices.Compare(a.Path, b.Path))
	})
	return found
}

var (
	namesSomething = regexp.MustCompile(`^(name|namespace|kind|key|apiVersion)$|(Name|Namespace)$`)
	// secretName matches a field of an API, and its value, where that is the name of a Secret.
	secretName = regexp.MustCompile(`^(secret|[a-z][a-zA-Z]*Secret)=[a-z0-9.-]+$`)
	// ordinaryWord matches a value that a template may well hold by chance.
	ordinaryWord = regexp.MustCompile(`^([a-zA-Z]{1,11}|.{1,5})$`)
)

func isReference(field string) bool { return strings.HasSuffix(field, "Ref") }

// fills reports whether a secret value is in one text of an object, as it is or in base64.
func fills(value *values.Value, object *manifest.Object, text, decoded string) bool {
	own := strings.TrimSpace(value.Text)
	isInside := strings.Contains(text, own) || strings.Contains(decoded, own) ||
		strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value.Text)))
	return isInside && (!ordinaryWord.MatchString(own) || fillsSlot(object, value))
}

// looksSecret judges a text by itself, and by the name of its field, flag or variable.
func looksSecret(object *manifest.Object, path manifest.Path, text string) bool {
	name := path[len(path)-1]
	if name == "value" {
		name = object.Text(path[:len(path)-1].With("name")...)
	}
	isNamed := secret.IsField(name) && !secretName.MatchString(name+"="+text)
	return len(secret.In(text)) > 0 || isNamed && len(secret.InContent(name+"="+strconv.Quote(text))) > 0
}
