package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestRunawayTemplates has the templates that lcm refuses at once. test/e2e has those that run into a limit.
func TestRunawayTemplates(t *testing.T) {
	t.Parallel()
	const plan, template = "plans/bad/runaway.yaml", "cluster-template-bad.yaml"
	harness.RefusesRunaways(t, map[string]harness.Runaway{
		"recursion": {File: plan, Content: "#@ def f(): return f() + 1\n---\na: #@ f()\n", Want: "recursion"},
		"aliases":   {File: template, Content: harness.BillionLaughs(), Want: "alias"},
		"nesting":   {File: template, Content: "a: " + strings.Repeat("[", 100_000), Want: template},
	})
}

func TestLimitsOfAFolder(t *testing.T) {
	t.Parallel()
	sparse := func(user *harness.User, name string, size int64) {
		harness.Check(t, os.Truncate(user.Write("bundle/"+name, ""), size))
	}
	for want, fill := range map[string]func(*harness.User){
		"limit of 64 MiB a file": func(user *harness.User) { sparse(user, "large", 64<<20+1) },
		"limit of 256 MiB a bundle": func(user *harness.User) {
			for _, name := range []string{"a", "b", "c", "d"} {
				sparse(user, name, 64<<20)
			}
		},
		"limit of 10000 a bundle": func(user *harness.User) {
			for i := range 10_000 {
				user.Write(fmt.Sprint("bundle/", i), "")
			}
		},
		"link to a place outside the folder": func(user *harness.User) {
			harness.Check(t, os.Symlink(user.Write("private.key", "secret"), user.Path("bundle/key.yaml")))
		},
	} {
		user, registry := harness.NewUser(t), harness.StartRegistry(t)
		user.Write("bundle/metadata.yaml", "releaseSeries: []")
		fill(user)
		user.Refused(want, "bundle", "push", "bundle", "oci://"+registry.Host+"/bundle",
			"--name", "infrastructure-acme", "--version", "v1.0.0")
		if requests := registry.Requests(); len(requests) > 0 {
			t.Errorf("%s: %v", want, requests)
		}
	}
}

func TestLimitsOfABOM(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	bom := func(name, spec string) string {
		return user.Write(name, "{apiVersion: lcm/v1, kind: BOM, spec: {"+spec+"}}")
	}
	bom("0.yaml", "")
	for level := 1; level <= 17; level++ {
		bom(fmt.Sprint(level, ".yaml"), fmt.Sprintf("include: [%d.yaml, ./%[1]d.yaml, ././%[1]d.yaml]", level-1))
	}
	user.LCM("provider", "list", "--bom", "16.yaml")
	user.Refused("limit of 16 levels", "provider", "list", "--bom", "17.yaml")

	var entries strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&entries, "{name: addon-a%d, version: v1.0.0, source: a},\n", i)
	}
	user.LCM("provider", "list", "--bom", bom("full.yaml", "providers: ["+entries.String()+"]"))
	over := bom("over.yaml", "include: [full.yaml], providers: [{name: addon-b, version: v1.0.0, source: a}]")
	user.Refused("limit of 10000", "provider", "list", "--bom", over)
}
