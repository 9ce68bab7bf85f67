//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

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
		if _, err := os.Stat(dir); err != nil {
			dir = corpus(t, "prerequisites", strings.TrimPrefix(filepath.Base(filepath.Dir(file)), "addon-"), match[2])
		}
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
	runQuietly(user, scriptOf(t, guide))
	return user
}

// runQuietly runs a guide's commands, of which none may warn, other than in the report of a check that the reader asked for.
func runQuietly(user *harness.User, script string) {
	user.T.Helper()
	result := user.Run("sh", "-ec", script)
	for _, line := range regexp.MustCompile(`(?m)^Warning.*`).FindAllString(result.Stderr, -1) {
		user.T.Errorf("the guide gives %s", line)
	}
}

func scriptOf(t *testing.T, guide string) string {
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/"+guide), -1) {
		script.WriteString(block[1])
	}
	return script.String()
}

func TestGuidePublishAProvider(t *testing.T) {
	t.Parallel()
	user := follow(t, "publish-a-provider.md")
	harness.Contains(t, user.Read("demo.yaml"), "kind: GCPManagedCluster", "project: my-project")
	harness.Contains(t, user.LCM("cluster", "validate", "acme.yaml", "--validate", "strict").Stdout, "Passed")
}

func TestGuideFleetInGit(t *testing.T) {
	t.Parallel()
	needTools(t, "git", "sops", "age-keygen")
	user := follow(t, "gitops.md")
	harness.Contains(t, user.Read("review.txt"), "MachineDeployment/prod-batch: 2 machines would be replaced", "Passed with 0 errors")
	harness.Contains(t, user.Read("bom-review.txt"), "owner", "1 to change")
}

func TestGuideRecipes(t *testing.T) {
	t.Parallel()
	user := follow(t, "recipes.md")
	harness.Contains(t, user.Read("small.yaml"), "kind: GCPManagedCluster", "region: europe-west4", "team: data")
	harness.Contains(t, user.Read("providers.yaml"), "priorityClassName: system-cluster-critical")
	harness.Contains(t, user.Read("changes.txt"), "v1.12.1", "large")
	user.LCM("bundle", "check", "gcp", "--validate", "strict")
	harness.Contains(t, user.Read("gcp/README.md"), "## Plan small", "The team that pays")

	schema := harness.Must(jsonschema.NewCompiler().Compile(user.Path("values.schema.json")))(t)
	for values, isValid := range map[string]bool{`{"TEAM": "data"}`: true, `{"TEAM": "none"}`: false, `{}`: false} {
		if err := schema.Validate(harness.Must(jsonschema.UnmarshalJSON(strings.NewReader(values)))(t)); (err == nil) != isValid {
			t.Errorf("%s: %v", values, err)
		}
	}
}
