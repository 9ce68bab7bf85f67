package cli_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func releaseFiles() map[string]string {
	files := map[string]string{"infrastructure-components.yaml": template("components"), "manager-linux-amd64": "not YAML"}
	for i := range 60 {
		files[fmt.Sprintf("cluster-template-p%02d.yaml", i)] = template(fmt.Sprint("plan", i))
	}
	return files
}

// releasePin returns `sha256sum *.yaml | sha256sum` of releaseFiles.
func releasePin() string {
	var sums strings.Builder
	files := releaseFiles()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, ".yaml") {
			fmt.Fprintf(&sums, "%s  %s\n", digest.FromString(files[name]).Encoded(), name)
		}
	}
	return digest.FromString(sums.String()).String()
}

func TestReleases(t *testing.T) {
	t.Parallel()
	for token, page := range map[string]string{
		"GITHUB_TOKEN":        "/acme/cluster-api-provider-acme/releases/tag/v1.0.0",
		"GITLAB_ACCESS_TOKEN": "/acme/cluster-api-provider-acme/-/releases/v1.0.0",
	} {
		t.Run(token, func(t *testing.T) {
			t.Parallel()
			const key = "acme/cluster-api-provider-acme/v1.0.0"
			server, anonymous := harness.StartReleaseServer(t, "s3cret"), harness.NewUser(t)
			server.Publish(key, releaseFiles())
			anonymous.Refused("set "+token+" if it is private", "provider", "add", server.URL+page, "--bom", "pinned.yaml")
			user := anonymous.With(token + "=s3cret")
			user.LCM("provider", "add", server.URL+page, "--bom", "pinned.yaml")
			harness.Contains(t, user.Read("pinned.yaml"), "name: infrastructure-acme", "version: v1.0.0", "digest: "+releasePin())
			generate := func(bom string) []string { return []string{"cluster", "generate", "demo", "-p", "p59", "--bom", bom} }
			unpinned := generate(user.Write("unpinned.yaml", bomOf(server.URL+page)))

			before := server.Limit(true)
			harness.Contains(t, user.LCM(generate("pinned.yaml")...).Stdout, "plan59")
			if server.Limit(true) != before {
				t.Error("a warm, pinned run made a request")
			}
			harness.Contains(t, user.LCM(unpinned...).Stderr, "rate limit is used up until 2033", "using the cached copy")

			server.Limit(false)
			// A pin that was left behind does not pass for another version.
			user.Write("bumped.yaml", strings.ReplaceAll(user.Read("pinned.yaml"), "v1.0.0", "v1.0.7"))
			user.Refused("v1.0.7", generate("bumped.yaml")...)
			server.Publish(key, map[string]string{"cluster-template-p59.yaml": template("changed")})
			harness.Contains(t, user.LCM(unpinned...).Stdout, "changed")
			harness.Contains(t, user.LCM(generate("pinned.yaml")...).Stdout, "plan59")
			harness.Check(t, os.RemoveAll(user.Path("cache")))
			user.Refused("but the pin is "+releasePin(), generate("pinned.yaml")...)
			user.LCM("bom", "lock", "--update", "--bom", "pinned.yaml")
			harness.Contains(t, user.LCM(generate("pinned.yaml")...).Stdout, "changed")
		})
	}
}

func TestCatalogueAndMirrors(t *testing.T) {
	t.Parallel()
	server, registry, user := harness.StartReleaseServer(t, ""), harness.StartRegistry(t), harness.NewUser(t)
	server.Publish("syself/cluster-api-provider-hetzner/v1.1.8", releaseFiles())
	user.Write("config/config.yaml", server.Mirror())
	const project = "https://github.com/syself/cluster-api-provider-hetzner/releases/tag/"
	for _, name := range []string{"infrastructure-hetzner:v1.1.8", "hetzner"} {
		user.LCM("provider", "add", name)
		harness.Contains(t, user.Read("config/bom.yaml"), "- builtin", "source: "+project+"v1.1.8", releasePin())
	}
	user.Refused(`did you mean "hetzner"`, "provider", "add", "hetzer:v1.1.8")

	// The pin holds for a copy of the release in a registry or a folder.
	user.LCM("bundle", "push", project+"v1.1.8", "oci://"+registry.Host+"/hetzner", "--force")
	user.LCM("bundle", "pull", project+"v1.1.8", "copies/v1.1.8")
	for _, mirror := range []string{"oci://" + registry.Host + "/hetzner:", user.Path("copies") + "/"} {
		harness.Check(t, os.RemoveAll(user.Path("cache")))
		user.Write("config/config.yaml", fmt.Sprintf("mirrors: [{from: %q, to: %q}]", project, mirror))
		harness.Contains(t, user.LCM("cluster", "generate", "demo", "-i", "hetzner", "-p", "p07").Stdout, "plan7")
	}
}

func TestReleaseWithTwoFilesOfOneName(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"assets": {"links": [{"name": "A", "url": "http://%s/a/components.yaml"}, `+
			`{"name": "B", "url": "http://%[1]s/b/components.yaml"}]}}`, r.Host)
	}))
	defer server.Close()
	harness.NewUser(t).Refused("two files named components.yaml",
		"provider", "add", server.URL+"/acme/cluster-api-provider-acme/-/releases/v1.0.0")
}
