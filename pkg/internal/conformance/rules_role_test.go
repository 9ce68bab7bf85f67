package conformance

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

func TestCheckFields(t *testing.T) {
	t.Parallel()
	const text = crdHead + `metadata: {name: a}
spec:
  versions:
  - name: v1
    storage: true
    schema:
      openAPIV3Schema:
        properties:
          ready: {type: boolean}
          ids: {type: array, items: {type: string}}
          zones: {type: object, additionalProperties: {type: integer}}
          open: {type: object, x-kubernetes-preserve-unknown-fields: true}
`
	tests := []struct {
		name, fields string
		need         need
		certain      bool
		want         string
	}{
		{"fields that fit", "ready:boolean ids.*:string zones.*:integer", mandatory, true, ""},
		{"missing mandatory field", "id:string", mandatory, true, "error: id (string) is missing"},
		{"missing field of a guessed role", "id:string", mandatory, false, "warning: id (string) is missing"},
		{"missing recommended field", "id:string", recommended, true, "warning: id (string) is missing"},
		{"missing optional field", "id:string", optional, true, ""},
		{"optional field of a wrong type", "ids.*:integer", optional, true, "error: ids[] is of type string, not integer"},
		{"a wrong type ends the check", "ready:array ready.*:string", mandatory, true, "error: ready is of type boolean, not array"},
		{"open schema", "open.id:string", mandatory, true,
			"warning: whether open.id (string) exists is unknown, as the schema leaves it open"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := &crd{Object: parse(t, text)[0]}
			c.pickVersion(v1beta2)
			var findings []validate.Finding
			c.checkFields(reporter{findings: &findings}, strings.Fields(test.fields), test.need, test.certain)
			var got []string
			for _, finding := range findings {
				got = append(got, finding.Level+": "+strings.TrimPrefix(finding.Message, "version v1, contract v1beta2: "))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
