package validate

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// decode reads a part of the object into a Go type as the server's strict decoding does, and
// reports whether all its fields had the right types.
func (c *check) decode(value any, at manifest.Path, target any) bool {
	parent, _ := kinds.NoCRDs.Field(c.object.GroupVersionKind(), at)
	mistyped := false
	// The decoder stops at the first wrong type, so the commonest kind of them is looked for first.
	manifest.Walk(value, func(path manifest.Path, value any) {
		if _, isText := value.(string); !isText && value != nil && parent.At(path).Type() == kinds.String {
			mistyped = true
			c.report(Error, RuleSchema, slices.Concat(at, path).String(), "invalid value: must be of type string")
		}
	})
	data, err := json.Marshal(value)
	var unknown []error
	if err == nil {
		unknown, err = kjson.UnmarshalStrict(data, target, kjson.DisallowUnknownFields)
	}
	var paths []string
	for _, problem := range unknown {
		if named, ok := errors.AsType[kjson.FieldError](problem); ok {
			paths = append(paths, strings.TrimPrefix(at.String()+"."+named.FieldPath(), "."))
		}
	}
	c.unknownFields(paths, kinds.NoCRDs)
	if err == nil || mistyped {
		return err == nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		c.report(Error, RuleSchema, strings.Trim(at.String()+"."+wrong.Field, "."),
			fmt.Sprintf("invalid value: must not be of type %s", strings.Fields(wrong.Value)[0]))
		return false
	}
	if explained := c.reportBadBase64(); !explained {
		c.report(Error, RuleSchema, at.String(), "invalid value: "+err.Error())
	}
	return false
}

// reportBadBase64 names the entries of a Secret or a ConfigMap that do not decode, which the decoder's error does not.
func (c *check) reportBadBase64() (found bool) {
	name := map[string]string{kinds.Secret.Kind: "data", kinds.ConfigMap.Kind: "binaryData"}[c.object.GetKind()]
	entries, _ := c.object.Object[name].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, err := base64.StdEncoding.DecodeString(c.object.Text(name, key)); err != nil {
			found = true
			c.report(Error, RuleSchema, name+"."+key, "invalid value: must be base64")
		}
	}
	return found
}
