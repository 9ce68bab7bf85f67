package yttplan

import (
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestConvert(t *testing.T) {
	t.Parallel()
	text, integer, boolean := &property{Type: "string"}, &property{Type: "integer"}, &property{Type: "boolean"}
	list := &property{Type: "array", Items: integer}
	object := &property{Type: "object", Properties: map[string]*property{"zone": text}}
	for name, tc := range map[string]struct {
		declared *property
		text     string
		want     any
		wantErr  string
	}{
		"string stays as typed":    {declared: text, text: " 1.30", want: " 1.30"},
		"integer is decimal":       {declared: integer, text: " 010 ", want: int64(10)},
		"blank leaves the default": {declared: integer, text: " "},
		"not an integer":           {declared: integer, text: "1.5", wantErr: "A must be an integer"},
		"infinite number":          {declared: &property{Type: "number"}, text: "inf", wantErr: "A must be a number"},
		"boolean word":             {declared: boolean, text: "YES", want: true},
		"boolean digit":            {declared: boolean, text: "0", want: false},
		"not a boolean":            {declared: boolean, text: "2", wantErr: "A must be a boolean, true or false"},
		"commas":                   {declared: list, text: "1, 2,", want: []any{int64(1), int64(2)}},
		"wrong item":               {declared: list, text: "[1, x]", wantErr: "A[1] must be an integer"},
		"bad YAML":                 {declared: list, text: "[1", wantErr: "A is not valid YAML"},
		"field in any case":        {declared: object, text: "{ZONE: no}", want: map[string]any{"zone": "no"}},
		"field twice":              {declared: object, text: "{zone: a, Zone: b}", wantErr: "A has the field zone twice"},
		"unknown field":            {declared: object, text: "{capacity: 1}", wantErr: `A has no field "capacity" (fields: zone)`},
		"untyped":                  {declared: &property{}, text: "[1, 1.30, no, true]", want: []any{int64(1), "1.30", "no", true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := convert(values.Value{Key: "A", Text: tc.text}, tc.declared)
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			if !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
