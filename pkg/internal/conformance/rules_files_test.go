package conformance

import (
	"slices"
	"testing"
)

func TestMisplaced(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"overlay/cluster/a.yaml":    "overlays/",
		"Overlays/cluster/a.yaml":   "overlays/",
		"overlays/clusters/a.yaml":  "overlays/cluster/",
		"overlays/component/a.yaml": "overlays/components/",
		"overlays/a.yaml":           "overlays/cluster/a.yaml",
		"plan/dev/a.yaml":           "plans/",
		"plans/dev.yaml":            "plans/dev/dev.yaml",
		"policy/a.yaml":             "policies/",
		"libs/a.star":               "lib/",
		"test/a/values.yaml":        "tests/",
		"schema.yml":                "schema.yaml",
		"shema.yaml":                "schema.yaml",
		"plans/dev/a.yaml":          "",
		"plans/README.md":           "",
		"test/e2e/config.yaml":      "",
		"platform/a.yaml":           "",
		"docs/a.yaml":               "",
		"values.yaml":               "",
	} {
		if _, got := misplaced(name); got != want {
			t.Errorf("misplaced(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLeftSlots(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]leftSlot{
		"a: ${X}":               {{name: "X", line: 1, isCertain: true}},
		"a: b\nc: ${X:=a b}-md": {{name: "X", line: 2, isCertain: true}},
		"a: echo ${KNOWN}":      {{name: "KNOWN", line: 1}},
		"a: echo ${HOME}":       nil,
		"#! ${X}\na: #@ '${X}'": nil,
	} {
		if got := leftSlots([]byte(text), map[string]bool{"KNOWN": true}); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
