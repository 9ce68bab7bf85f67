package conformance

import (
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A verdict says how one field of a schema compares with the contract.
type verdict int

const (
	fits verdict = iota
	absent
	wrongType
	// unknown is for a field under x-kubernetes-preserve-unknown-fields.
	unknown
)

// lookup finds a field in a version's schema. In a path, * stands for a list's items or a map's values.
func (c *crd) lookup(path string) (map[string]any, verdict) {
	schema, _ := manifest.Path{"schema", "openAPIV3Schema"}.In(c.version).(map[string]any)
	for step := range strings.SplitSeq(path, ".") {
		next, _ := manifest.Path{"properties", step}.In(schema).(map[string]any)
		if step == "*" {
			next, _ = schema["items"].(map[string]any)
			if next == nil {
				next, _ = schema["additionalProperties"].(map[string]any)
			}
		}
		if next == nil && schema["x-kubernetes-preserve-unknown-fields"] == true {
			return nil, unknown
		}
		schema = next
		if schema == nil {
			return nil, absent
		}
	}
	return schema, fits
}

func (c *crd) has(path string) bool {
	_, verdict := c.lookup(path)
	return verdict == fits
}

// judge checks one field of a partial schema, written PATH:TYPE, and says what is wrong with it.
func (c *crd) judge(field string) (verdict, string) {
	path, want, _ := strings.Cut(field, ":")
	schema, verdict := c.lookup(path)
	path = strings.ReplaceAll(path, ".*", "[]")
	switch found, _ := schema["type"].(string); {
	case verdict == absent:
		return absent, fmt.Sprintf("%s (%s) is missing", path, want)
	case verdict == unknown, found == "":
		return unknown, fmt.Sprintf("whether %s (%s) exists is unknown, as the schema leaves it open", path, want)
	case found != want:
		return wrongType, fmt.Sprintf("%s is of type %s, not %s", path, found, want)
	}
	return fits, ""
}
