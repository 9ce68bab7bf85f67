//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestInstall takes lcm from a release and from a clone, and runs it away from the checkout.
func TestInstall(t *testing.T) {
	t.Parallel()
	needTools(t, "git", "make", "sha256sum", "kubectl", "clusterctl")
	user, root := clusterctlUser(t), harness.Must(filepath.Abs("../.."))(t)
	// Building takes the real environment, for Go's caches. Those have every module by now.
	builder := &harness.User{T: t, Dir: user.Dir, Env: append(os.Environ(), "GOPROXY=off", "GOBIN="+user.Path("gobin"))}
	builder.Run("make", "-C", root, "release", "VERSION=v1.2.3", "DIST="+user.Path("dist"), "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	builder.Run("sh", "-c", "cd dist && sha256sum -c checksums.txt")
	builder.Run("git", "clone", "-q", "file://"+root, "clone")
	builder.Run("make", "-C", "clone", "install")
	harness.Check(t, os.RemoveAll(user.Path("clone")))

	platform := runtime.GOOS + "_" + runtime.GOARCH
	plugin := user.Path("dist/tanzu/global/lcm/v1.2.3/tanzu-lcm-" + platform)
	harness.Contains(t, user.Run(plugin, "info").Stdout, `"name":"lcm"`, `"version":"v1.2.3"`, `"target":"global"`)
	harness.Contains(t, user.Read("dist/tanzu/plugin_manifest.yaml"), "versions: [v1.2.3]")
	for _, name := range []string{"kubectl-lcm", "clusterctl-lcm"} {
		harness.Check(t, os.Link(user.Path("dist/lcm_v1.2.3_"+platform), user.Path("gobin/"+name)))
	}
	user = user.With("PATH=" + user.Path("gobin"))
	want := user.LCM("cluster", "generate", "demo", "-i", "docker").Stdout
	for _, call := range [][]string{{plugin}, {user.Path("gobin/lcm")}, {"kubectl", "lcm"}, {"clusterctl", "lcm"}} {
		program := harness.Must(exec.LookPath(call[0]))(t)
		if got := user.Run(program, append(call[1:], "cluster", "generate", "demo", "-i", "docker")...).Stdout; got != want {
			t.Errorf("%v prints:\n%s", call, got)
		}
	}
}
