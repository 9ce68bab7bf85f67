package kube

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestSame(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name  string
		path  []string
		value any
		want  bool
	}{
		{"resource version", []string{"metadata", "resourceVersion"}, "2", true},
		{"status", []string{"status", "ready"}, true, true},
		{"kubectl's annotation", []string{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"}, "{}", true},
		{"empty labels", []string{"metadata", "labels"}, map[string]any{}, true},
		{"another annotation", []string{"metadata", "annotations", "note"}, "x", false},
		{"label", []string{"metadata", "labels", "tier"}, "x", false},
		{"spec", []string{"spec", "size"}, int64(2), false},
		{"type of a field", []string{"spec", "size"}, "1", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			before := manifest.New(map[string]any{"metadata": map[string]any{"name": "a"}, "spec": map[string]any{"size": int64(1)}})
			after := manifest.New(before.DeepCopy().Object)
			after.Put(test.value, test.path...)
			if got := Same(before, after); got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
			if before.GetName() != "a" || after.GetName() != "a" {
				t.Error("Same changed its arguments")
			}
		})
	}
}
