package tkg

import (
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestTyped(t *testing.T) {
	t.Parallel()
	tests := []struct{ name, key, fallback, given, want, wantErr string }{
		{"switch in capitals", "AUDIT", "false", " TRUE ", "true", ""},
		{"switch as a digit", "AUDIT", "false", "1", "1", ""},
		{"invalid switch", "AUDIT", "false", "maybe", "", "test: AUDIT must be true or false"},
		{"switch known by its name", "ENABLE_AUDIT", "null", "2", "", "test: ENABLE_AUDIT must be true or false"},
		{"empty integer takes the default", "PORT", "6443", "", "6443", ""},
		{"integer", "PORT", "null", "80", "80", ""},
		{"float", "RATIO", "null", "1.5", "1.5", ""},
		{"float that would lose a digit", "OS_VERSION", "null", "20.10", `"20.10"`, ""},
		{"name of digits", "CLUSTER_NAME", "null", "123", `"123"`, ""},
		{"secret of digits", "ACME_PASSWORD", "null", "123", `"123"`, ""},
		{"text key with an integer default", "ACME_ID", "0", "123", "123", ""},
		{"boolean without a default", "AUDIT", "null", "False", "false", ""},
		{"text that looks like a map", "NOTE", "null", "a: b", `"a: b"`, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var fallback yaml.Node
			if err := yaml.Unmarshal([]byte(test.fallback), &fallback); err != nil {
				t.Fatal(err)
			}
			got, err := typed(test.key, values.Value{Key: test.key, Text: test.given, Source: values.Place("test")}, fallback.Content[0])
			if got != test.want || errorText(err) != test.wantErr {
				t.Errorf("got %q, %v; want %q, %q", got, err, test.want, test.wantErr)
			}
		})
	}
}
