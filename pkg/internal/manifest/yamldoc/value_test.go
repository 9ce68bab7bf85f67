package yamldoc

import (
	"encoding/json"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestPlain(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		scalar string
		want   any
	}{
		"empty":          {"", nil},
		"tilde":          {"~", nil},
		"YAML 1.1 true":  {"on", true},
		"YAML 1.1 false": {"N", false},
		"mixed case":     {"tRue", "tRue"},
		"negative":       {"-12", int64(-12)},
		"octal":          {"0644", int64(420)},
		"hexadecimal":    {"0x1F", int64(31)},
		"fraction":       {"1.30", 1.3},
		"whole float":    {"1e3", int64(1000)},
		"huge float":     {"1e20", 1e20},
		"infinity":       {".inf", ".inf"},
		"date":           {"2001-01-01", "2001-01-01"},
		"version":        {"1.2.3", "1.2.3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := Plain(tc.scalar); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}

func TestConverterValue(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		source, want, wantErr string
		duplicates            []string
	}{
		"quotes and tags keep text":  {source: `[no, "no", !!str 1, '2', 3]`, want: `[false,"no","1","2",3]`},
		"own key beats a merged one": {source: "{a: 1, <<: {a: 2, b: 3}}", want: `{"a":1,"b":3}`},
		"first merge wins":           {source: "<<: [{a: 1}, {a: 2}]", want: `{"a":1}`},
		"duplicate is reported once": {source: "[&x {a: 1, a: 2}, *x]", want: `[{"a":2},{"a":2}]`, duplicates: []string{"a"}},
		"map as a key": {
			source: "a: {{ b }}", wantErr: "f.yaml:1: a key must be a single value; quote text that starts with { or [",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, err := One("f.yaml", []byte(tc.source))
			if err != nil {
				t.Fatal(err)
			}
			var duplicates []string
			converter := Converter{File: "f.yaml", Duplicate: func(key *yaml.Node) { duplicates = append(duplicates, key.Value) }}
			value, err := converter.Value(root)
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			data, err := json.Marshal(value)
			if err != nil {
				t.Fatal(err)
			}
			if got := string(data); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if !reflect.DeepEqual(duplicates, tc.duplicates) {
				t.Errorf("got %#v, want %#v", duplicates, tc.duplicates)
			}
		})
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
