package render

import (
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func TestDeclare(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		variable, operator string
		given              values.Layer
		wantText           string
		wantInherited      any
		wantMissing        bool
	}{
		"missing": {variable: "A", wantMissing: true},
		"given":   {variable: "A", given: values.One("A", "12", values.Place("f:1")), wantText: "12", wantInherited: int64(12)},
		"fixed beats given": {
			variable: "NAMESPACE", given: values.One("NAMESPACE", "x", values.Place("f:1")), wantText: "fixed", wantInherited: "fixed",
		},
		"quoted default":          {variable: "A", operator: `:="d"`, wantInherited: "d"},
		"default with a variable": {variable: "A", operator: ":=${NAMESPACE}-a", wantInherited: "fixed-a"},
		"blank for a default":     {variable: "A", operator: ":=d", given: values.One("A", "", values.Place("f:1")), wantInherited: "d"},
		"count is 1 unless given": {variable: values.WorkerCount, wantText: "1", wantInherited: int64(1)},
		"count keeps its default": {variable: values.ControlPlaneCount, operator: ":=3", wantText: "3", wantInherited: int64(3)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parsed, err := envsubst.Parse("f", []byte("a: ${"+tc.variable+tc.operator+"}"))
			if err != nil {
				t.Fatal(err)
			}
			s := scope{Inputs: yttplan.Inputs{
				Set:   values.New(nil, nil, tc.given, new(message.Notifier)),
				Fixed: map[string]values.Value{values.Namespace: {Text: "fixed", Source: values.Default}},
			}}
			owner := &resolve.Bundle{Provider: &resolve.Provider{Entry: bom.Entry{Name: "infrastructure-acme"}}}
			value, _ := s.declare(&template{Template: parsed, bundle: owner}).lookup(tc.variable)
			if got := value.Text; got != tc.wantText {
				t.Errorf("got %q, want %q", got, tc.wantText)
			}
			if got := s.Inherited[tc.variable]; !reflect.DeepEqual(got, tc.wantInherited) {
				t.Errorf("got %#v, want %#v", got, tc.wantInherited)
			}
			if err := s.check(); values.IsMissing(err) != tc.wantMissing {
				t.Errorf("check() = %v, want a missing variable: %t", err, tc.wantMissing)
			}
		})
	}
}
