package images

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	sum := "@sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct{ image, repository, version string }{
		{"busybox", "docker.io/library/busybox", ""},
		{"acme/tool:v1", "docker.io/acme/tool", ":v1"},
		{"docker.io/busybox:1", "docker.io/library/busybox", ":1"},
		{"index.docker.io/acme/tool:v1", "index.docker.io/acme/tool", ":v1"},
		{"localhost/tool", "localhost/tool", ""},
		{"registry.example:5000/tool", "registry.example:5000/tool", ""},
		{"registry.example/a/b:v1" + sum, "registry.example/a/b", ":v1" + sum},
		{"registry.example/tool:${VERSION}", "registry.example/tool", ":${VERSION}"},
		{"${REGISTRY}/tool:v1", "${REGISTRY}/tool", ":v1"},
	} {
		if repository, version := Split(c.image); repository != c.repository || version != c.version {
			t.Errorf("%s splits into %q and %q, want %q and %q", c.image, repository, version, c.repository, c.version)
		}
	}
}
