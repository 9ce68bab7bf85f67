package envsubst

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// renderPod renders a Pod, whose body starts on line 3, with A as the only variable that is set.
func renderPod(body, value string) (object *manifest.Object, warnings string, err error) {
	template, err := Parse("f", []byte("apiVersion: v1\nkind: Pod\n"+body))
	if err != nil {
		return nil, "", err
	}
	lookup := func(name string) (values.Value, bool) {
		if name != "A" {
			return values.Value{}, false
		}
		return values.Value{Text: value}, true
	}
	notifier := &message.Notifier{OnWarning: func(text string) { warnings += text }}
	objects, err := template.Render(Inputs{Lookup: lookup, Find: kinds.NoCRDs, Notify: notifier})
	if err != nil {
		return nil, "", err
	}
	return objects[0], warnings, nil
}

func TestRenderExpressions(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		expression, value, want, wantErr string
	}{
		"spaces":                     {expression: "${ A }", value: "x", want: "x"},
		"escaped dollar":             {expression: "$${A} $A", value: "x", want: "${A} $A"},
		"value is not expanded":      {expression: "${A}", value: "${B}", want: "${B}"},
		"default for an empty value": {expression: "${A:=d}", want: "d"},
		"nested default":             {expression: "${B:-${A}-1}", value: "x", want: "x-1"},
		"alternative":                {expression: "${A:+on}${B:+off}", value: "x", want: "on"},
		"prefix":                     {expression: "${A#v}", value: "v1.2", want: "1.2"},
		"substring":                  {expression: "${A:0:2}", value: "abc", want: "ab"},
		"required":                   {expression: "${B:?name a zone}", wantErr: "f:3: B is not set: name a zone"},
		"unclosed":                   {expression: "${A:=d", wantErr: "f:3: ${A has no closing brace; write $$ for a literal $"},
		"no name": {
			expression: "${}", wantErr: "f:3: malformed ${...}: want a name, as in ${NAME} or ${NAME:=default}; write $$ for a literal $",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object, _, err := renderPod(`x: "`+tc.expression+`"`, tc.value)
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			if got := object.Text("x"); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRenderByFieldType(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spec, value, want, wantWarning, wantErr string
	}{
		"string field":              {spec: "hostname: ${A}", value: "1.30", want: `{"hostname":"1.30"}`},
		"string field keeps syntax": {spec: "hostname: ${A}", value: "a: b #c", want: `{"hostname":"a: b #c"}`},
		"integer field":             {spec: "priority: ${A}", value: "3", want: `{"priority":3}`},
		"map of strings":            {spec: "nodeSelector: ${A}", value: "{a: no}", want: `{"nodeSelector":{"a":"no"}}`},
		"untyped integer":           {spec: "x: ${A}", value: "12", want: `{"x":12}`},
		"untyped leading zero":      {spec: "x: ${A}", value: "012", want: `{"x":"012"}`},
		"empty":                     {spec: "x: ${A}", want: `{"x":null}`},
		"items in brackets":         {spec: "x: [a, ${A}]", value: "b, c", want: `{"x":["a","b","c"]}`},
		"entries on their own line": {spec: "x: 1\n  ${A}", value: "p: 2", want: `{"p":2,"x":1}`},
		"double quotes in a block":  {spec: "x: |-\n    k: \"${A}\"", value: `a"b`, want: `{"x":"k: \"a\\\"b\""}`},
		"single quotes in a block":  {spec: "x: |-\n    k: '${A}'", value: "a'b", want: `{"x":"k: 'a''b'"}`},
		"quoted value": {
			spec: "hostname: ${A}", value: "'a'", want: `{"hostname":"a"}`,
			wantWarning: "f:4: the quotes around the value of A are dropped, as clusterctl drops them in an unquoted slot",
		},
		"bad YAML": {
			spec: "nodeSelector: ${A}", value: "{a", wantErr: "f:4: the value of A is not valid YAML, which spec.nodeSelector of Pod takes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object, warning, err := renderPod("spec:\n  "+tc.spec, tc.value)
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			data, err := json.Marshal(object.Object["spec"])
			if err != nil {
				t.Fatal(err)
			}
			if got := string(data); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if !reflect.DeepEqual(warning, tc.wantWarning) {
				t.Errorf("got %#v, want %#v", warning, tc.wantWarning)
			}
		})
	}
}
