package message

import (
	"testing"
)

func TestNearest(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		typed, candidate string
		isNear           bool
	}{
		{"esk", "eks", true},
		{"aks", "gke", false},
		{"Docker", "docker", true},
		{"AWS_REGOIN", "AWS_REGION", true},
		{"VSPERE_DATACENTER", "VSPHERE_DATACENTER", true},
		{"VSPHERE_IMAGE_NAME", "VSPHERE_USERNAME", false},
	} {
		if got := Nearest(tc.typed, []string{tc.candidate}); (got != "") != tc.isNear {
			t.Errorf("Nearest(%q, %q) = %q", tc.typed, tc.candidate, got)
		}
	}
}
