//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

var releaseURL = regexp.MustCompile(`https://github.com/(\S+)/releases/tag/(\S+)`)

// builtinUser returns a user for whom a loopback server holds the built-in BOM's releases, from the corpus.
func builtinUser(t testing.TB) *harness.User {
	server, user := harness.StartReleaseServer(t, ""), harness.NewUser(t)
	for _, file := range harness.Must(filepath.Glob("../../providers/*/provider.yaml"))(t) {
		match := releaseURL.FindStringSubmatch(read(t, file))
		if match == nil {
			continue
		}
		dir, files := corpus(t, "providers", filepath.Base(filepath.Dir(file)), match[2]), map[string]string{}
		for _, entry := range harness.Must(os.ReadDir(dir))(t) {
			files[entry.Name()] = read(t, filepath.Join(dir, entry.Name()))
		}
		server.Publish(match[1]+"/"+match[2], files)
	}
	user.Write("config/config.yaml", server.Mirror())
	return user
}

// follow runs the shell blocks of a guide as one script.
func follow(t *testing.T, guide string) *harness.User {
	user := builtinUser(t).With("REGISTRY=" + dockerRegistry(t))
	harness.Check(t, os.CopyFS(user.Path("release"), os.DirFS(corpus(t, "providers", "infrastructure-gcp", "v1.12.0"))))
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/"+guide), -1) {
		script.WriteString(block[1])
	}
	user.Run("sh", "-ec", script.String())
	return user
}

func TestGuidePublishAProvider(t *testing.T) {
	t.Parallel()
	user := follow(t, "publish-a-provider.md")
	harness.Contains(t, user.Read("demo.yaml"), "kind: GCPManagedCluster", "project: my-project")
	harness.Contains(t, user.LCM("cluster", "validate", "acme.yaml", "--validate", "strict").Stdout, "Passed")
}

func TestGuideBuildADistribution(t *testing.T) {
	t.Parallel()
	user := follow(t, "build-a-distribution.md")
	harness.Contains(t, user.Read("demo.yaml"), "owner: payments")
	harness.Contains(t, user.Read("bom.yaml"), "name: cluster-api", "releases/tag/v1.14.0\n        digest: sha256:")
}

func TestRealProvidersGetNoFalseErrors(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	for _, r := range releases(t) {
		harness.Contains(t, user.LCM("bundle", "check", r.dir).Stdout, "Passed with 0 errors")
	}
}

func TestGuideFleetInGit(t *testing.T) {
	t.Parallel()
	needTools(t, "git")
	user := follow(t, "gitops.md")
	harness.Contains(t, user.Read("review.txt"), "MachineDeployment/prod-batch: its machines would be replaced", "Passed with 0 errors")
	harness.Contains(t, user.Read("bom-review.txt"), "owner", "1 to change")
}
