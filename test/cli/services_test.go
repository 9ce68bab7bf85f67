package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const acmeProject = "acme/cluster-api-provider-acme"

// onGitHub returns a user whose github.com is a server with one release, and a BOM that names it without a pin.
func onGitHub(t *testing.T) (*harness.ReleaseServer, *harness.User) {
	server, user := harness.StartReleaseServer(t, ""), harness.NewUser(t)
	server.Publish(acmeProject+"/v1.0.0", releaseFiles())
	server.Publish(acmeProject+"/v1.0.0", map[string]string{"metadata.yaml": "releaseSeries: [{major: 1, minor: 0, contract: v1beta2}]"})
	user.Write("config/config.yaml", server.Mirror())
	return server, user.With("LCM_BOM=" + user.Write("bom.yaml", bomOf("https://github.com/"+acmeProject+"/releases/tag/v1.0.0")))
}

var generateP7 = []string{"cluster", "generate", "demo", "-p", "p07"}

func TestGitHubIsAskedOnce(t *testing.T) {
	t.Parallel()
	server, user := onGitHub(t)
	user.LCM("provider", "pull")
	server.APIRequests()
	for _, args := range [][]string{generateP7, {"provider", "pull"}, {"bom", "lock"}} {
		user.LCM(args...)
	}
	harness.Contains(t, user.Cold().LCM(generateP7...).Stdout, "plan7")
	if count := server.APIRequests(); count != 0 {
		t.Errorf("a warm cache, and then a pin, took %d requests", count)
	}
	server.Publish(acmeProject+"/v1.0.0", map[string]string{"cluster-template-p07.yaml": template("changed")})
	user.Cold().Refused("but the pin is", generateP7...)
	user.LCM("bom", "lock", "--update")
	harness.Contains(t, user.Cold().LCM(generateP7...).Stdout, "changed")
}

func TestPastTheRateLimit(t *testing.T) {
	t.Parallel()
	server, user := onGitHub(t)
	server.Limit(true)
	result := user.LCM(generateP7...)
	harness.Contains(t, result.Stdout+result.Stderr, "plan7", "rate limit", "by name")
	harness.Contains(t, user.LCM("management-cluster", "generate", "-i", "acme").Stdout, "note: components")
	// None of these can do with a part of the release.
	for _, args := range [][]string{{"bom", "lock"}, {"provider", "pull"}, {"bom", "copy", "copy.tar"}, {"bom", "images"}} {
		user.Refused("rate limit", args...)
	}
}

func TestExpiredToken(t *testing.T) {
	t.Parallel()
	_, user := onGitHub(t)
	result := user.With("GITHUB_TOKEN=" + harness.ExpiredToken).LCM(generateP7...)
	harness.Contains(t, result.Stdout+result.Stderr, "plan7", "refuses the token in GITHUB_TOKEN")
}

func TestVersionsOfAnAddedProvider(t *testing.T) {
	t.Parallel()
	server, user := onGitHub(t)
	for _, tag := range []string{"v1.9.7", "v1.10.1", "v1.11.0-rc.0", "chart-2.0.0"} {
		server.Publish("kubernetes-sigs/cluster-api-provider-gcp/"+tag, releaseFiles())
	}
	user.LCM("provider", "add", "gcp")
	harness.Contains(t, user.Read("bom.yaml"), "version: v1.10.1")
	user.LCM("provider", "add", "builtin://infrastructure-gcp",
		"--base", "https://github.com/kubernetes-sigs/cluster-api-provider-gcp/releases/tag/v1.9.7")
	harness.Contains(t, user.Read("bom.yaml"), "version: v1.9.7")
}

func TestGitLabUploads(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"/-/project/7/uploads/0a1b/", "/" + acmeProject + "/uploads/0a1b/"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch isAPI := strings.HasPrefix(r.URL.Path, "/api/v4/projects/"); {
			case isAPI && strings.Contains(r.URL.Path, "/releases/"):
				fmt.Fprintf(w, `{"assets": {"links": [{"name": "Template", "url": "http://%s%scluster-template.yaml"}]}}`, r.Host, link)
			case isAPI && strings.HasSuffix(r.URL.Path, "/uploads/0a1b/cluster-template.yaml") && r.Header.Get("Authorization") != "":
				fmt.Fprint(w, template("uploaded"))
			default:
				fmt.Fprint(w, "<!DOCTYPE html>\n<title>Sign in</title>")
			}
		}))
		defer server.Close()
		user := harness.NewUser(t)
		address := server.URL + "/" + acmeProject + "/-/releases/v1.0.0?private_token=in-the-query"
		user = user.With("LCM_BOM=" + user.Write("bom.yaml", bomOf(address)))
		refused := user.Refused("the server sent a web page", "bom", "lock")
		if shown := refused.Stderr + user.LCM("provider", "list").Stdout; strings.Contains(shown, "in-the-query") {
			t.Errorf("the token is shown:\n%s", shown)
		}
		harness.Contains(t, user.With("GITLAB_TOKEN=s3cret").LCM("cluster", "generate", "demo").Stdout, "uploaded")
	}
}

func TestRegistryThatRefusesReferrers(t *testing.T) {
	t.Parallel()
	registry, user := harness.StartRegistry(t), newUser(t)
	user.LCM("bundle", "push", "fixtures/infrastructure-acme/v1.0.0", "oci://"+registry.Host+"/acme")
	registry.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/referrers/") {
			w.WriteHeader(http.StatusNotAcceptable)
			return
		}
		next.ServeHTTP(w, r)
	})
	user.LCM("bom", "copy", "copy.tar", "--bom", user.Write("bom.yaml", bomOf("oci://"+registry.Host+"/acme")))
	harness.Contains(t, user.Cold().LCM("provider", "get", "acme", "--bom", "copy.tar").Stdout, "topology")
}
