//go:build nodes

package nodes

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestRig checks what the stories rely on, with one node of the bare image.
func TestRig(t *testing.T) {
	r := newRig(t)
	r.Run("kind", "create", "cluster", "--name", "bare", "--image", r.BareNodeImage, "--wait", "5m")
	const node = "bare-control-plane"

	t.Run("containment", func(t *testing.T) {
		r := r.forTest(t)
		if routes := r.Run("ip", "route", "show", "default").Stdout; routes != "" {
			t.Errorf("the sandbox has a route out: %s", routes)
		}
		if disks := r.onNode(node, "find", "/dev", "-type", "b"); disks != "" {
			t.Errorf("a node has disks:\n%s", disks)
		}
		// Asking for the permission changes no setting.
		const writable = "find /proc/sys -path /proc/sys/net -prune -o -type f -writable -printf '%F %p\n' | sed -n 's/^proc //p'"
		if settings := r.onNode(node, "sh", "-c", writable) + r.Run("sh", "-c", writable).Stdout; settings != "" {
			t.Errorf("the machine's kernel settings are writable:\n%s", settings)
		}
	})

	t.Run("registry", func(t *testing.T) {
		r := r.forTest(t)
		held := r.onNode(node, "ctr", "--namespace", "k8s.io", "images", "list", "--quiet")
		if strings.Contains(held, "cluster-api") || strings.Contains(held, "cert-manager") {
			t.Errorf("the bare image holds controllers:\n%s", held)
		}
		registry := r.startRegistry()
		harness.Contains(t, r.onNode(node, "curl", "--silent", "http://"+registry+"/v2/_catalog"),
			"cluster-api/cluster-api-controller", "jetstack/cert-manager-webhook", "kube-apiserver", "kindest/haproxy")
		r.onNode(node, "ctr", "images", "pull", "--plain-http", registry+"/etcd:3.6.5-0")
	})
}
