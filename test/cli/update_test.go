package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestOutdatedAndUpdate(t *testing.T) {
	t.Parallel()
	user, registry, releases := harness.NewUser(t), harness.StartRegistry(t), harness.StartReleaseServer(t, "")
	user.Write("config/config.yaml", releases.Mirror())
	const metadata = "releaseSeries: [{major: 1, minor: 0, contract: v1beta1}, {major: 1, minor: 1, contract: v1beta2}, " +
		"{major: 2, minor: 0, contract: v1}]"
	user.Write("core/metadata.yaml", "releaseSeries: [{major: 1, minor: 14, contract: v1beta2}]")
	user.Write("acme/metadata.yaml", metadata)
	user.Write("own/plans/dev/cluster.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: own}}")
	for _, version := range []string{"v1.0.0", "v1.0.2", "v1.1.0", "v1.2.0-rc.1", "v2.0.0"} {
		user.LCM("bundle", "push", "acme", "oci://"+registry.Host+"/acme", "--name", "infrastructure-acme", "--version", version, "--force")
		releases.Publish("corp/own/"+version, map[string]string{"metadata.yaml": metadata})
	}
	user = user.With("LCM_BOM=" + user.Write("bom.yaml", fmt.Sprintf(`apiVersion: lcm/v1
kind: BOM
spec:
  providers:
    - {name: cluster-api, version: v1.14.0, source: ./core}
    - {name: infrastructure-away, version: v1.0.0, source: "oci://%s/away:v1.0.0"}
    - {name: infrastructure-acme, version: v1.0.0, source: "oci://%[1]s/acme:v1.0.0", values: {A: 1.10}} # ours
    - {name: infrastructure-own, version: v1.0.0, source: ./own, base: {source: "https://github.com/corp/own/releases/tag/v1.0.0"}}
`, registry.Host)))
	outdated := user.Try("lcm", "bom", "outdated")
	harness.Contains(t, strings.Join(strings.Fields(outdated.Stdout), " "), "infrastructure-away v1.0.0 unknown",
		"infrastructure-acme v1.0.0 v1.0.2 v1.1.0 v2.0.0", "infrastructure-own v1.0.0 v1.0.2 v1.1.0 v2.0.0")
	locked := user.Refused("infrastructure-away", "bom", "lock")
	if outdated.Code != 1 || strings.Count(user.Read("bom.yaml"), "sha256:") != 2 {
		t.Errorf("outdated exits with %d; lock says %s, and leaves\n%s", outdated.Code, locked.Stderr, user.Read("bom.yaml"))
	}
	user.LCM("provider", "update", "acme:1.0.2")
	harness.Contains(t, user.Read("bom.yaml"), "/acme:v1.0.2", "A: 1.10", "# ours")
	user.Refused("infrastructure-away", "provider", "update", "--all")
	harness.Contains(t, user.Read("bom.yaml"), "/acme:v1.1.0", "source: ./own", "own/releases/tag/v1.1.0")
	user.LCM("provider", "remove", "away")
	user.LCM("bom", "outdated", "--exit-code")
	user.LCM("provider", "pull")
}

func TestOutdatedReadsEveryPageOfTags(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tag := "v1.0.7"
		if r.URL.Query().Get("last") == "" {
			tag = "v1.0.1"
			w.Header().Set("Link", `</v2/acme/tags/list?last=v1.0.1>; rel="next"`)
		}
		fmt.Fprintf(w, `{"tags": ["latest", %q]}`, tag)
	}))
	defer server.Close()
	user := harness.NewUser(t)
	bom := user.Write("bom.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {providers: [
  {name: addon-acme, version: v1.0.0, source: "oci://%s/acme:v1.0.0"}]}}`, server.Listener.Addr()))
	result := user.Try("lcm", "bom", "outdated", "--bom", bom, "--exit-code")
	if result.Code != 3 || !strings.Contains(result.Stdout, "v1.0.7") {
		t.Errorf("got %+v", result)
	}
}
