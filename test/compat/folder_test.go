package compat_test

import (
	"os"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestStoredFolders goes on with a folder from before there was an index, and with one of version 1.
func TestStoredFolders(t *testing.T) {
	t.Parallel()
	const list = "/shop/kustomization.yaml"
	for _, stored := range []string{"folder.v0", "folder.v1"} {
		user := harness.NewUser(t)
		for to, from := range map[string]string{".": "folder.inputs", "clusters": stored, "before": stored} {
			harness.Check(t, os.CopyFS(user.Path(to), os.DirFS("testdata/"+from)))
		}
		generate := strings.Fields("cluster generate --bom bom.yaml --fleet fleet.yaml --output-dir clusters --validate off")
		if stored == "folder.v1" {
			user.LCM(append(generate, "--check")...)
		}
		user.LCM(generate...)
		report := user.LCM("cluster", "validate", "clusters", "--against", "before", "--bom", "bom.yaml").Stdout
		if strings.Contains(report, "update") || user.Read("clusters"+list) != user.Read("before"+list) {
			t.Errorf("%s: the folder has changed:\n%s", stored, report)
		}
		user.Write("fleet.yaml", "- {CLUSTER_NAME: a, NAMESPACE: shop}")
		user.LCM(append(generate, "--prune")...)
		if text := user.Read("clusters" + list); strings.Contains(text, "b.yaml") || !strings.Contains(text, "a.secrets.yaml") {
			t.Errorf("%s: after a prune the list is:\n%s", stored, text)
		}
	}
}
