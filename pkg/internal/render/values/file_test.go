package values

import (
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return message.ForCommandLine(err)
}

func TestParseFile(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		source  string
		want    *Value
		wantErr string
	}{
		"scalar stays as typed":      {source: "a: 1.30", want: &Value{Key: "a", Text: "1.30", Source: Place("f:1")}},
		"null unsets":                {source: "A: ~"},
		"no value unsets":            {source: "A:"},
		"no value in braces unsets":  {source: "{A:, B: }"},
		"second document":            {source: "B: x\n---\nA: no", want: &Value{Key: "A", Text: "no", Source: Place("f:3")}},
		"alias":                      {source: "B: &x b\nA: *x", want: &Value{Key: "A", Text: "b", Source: Place("f:2")}},
		"own key beats a merged one": {source: "<<: {A: x}\nA: b", want: &Value{Key: "A", Text: "b", Source: Place("f:2")}},
		"list": {
			source: "A: [1.30, '2', {b: ~}]",
			want:   &Value{Key: "A", Text: `[1.30, "2", {"b": null}]`, Structured: true, Source: Place("f:1")},
		},
		"duplicate in another case": {source: "A: 1\na: 2", wantErr: "f:2: duplicate key: a repeats A on line 1; keep one"},
		"shell syntax": {
			source: "A=1",
			wantErr: "f:1: a values file is a map, with lines such as KEY: value (not KEY=value or KEY:value); " +
				"pass this file with --env-file",
		},
		"tag": {
			source: "A: !abc d", wantErr: "f:1: YAML takes the start of A's value for a tag or an anchor; put the value in quotes",
		},
		"unused anchor": {
			source: "A: &abc", wantErr: "f:1: YAML takes the start of A's value for a tag or an anchor; put the value in quotes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			layer, err := ParseFile("f", []byte(tc.source))
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			if got, found := layer["A"]; !found || !reflect.DeepEqual(got, tc.want) {
				t.Errorf("A = %+v (found: %t), want %+v", got, found, tc.want)
			}
		})
	}
}
