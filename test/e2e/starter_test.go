//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestStarterFiles does as a new user would: it fills in the keys that a starter file asks for, with the examples that lcm shows.
func TestStarterFiles(t *testing.T) {
	t.Parallel()
	providers := []string{"aws", "azure", "vsphere", "openstack", "hetzner"}
	server, user := startAPIServer(t), builtinUser(t)
	server.installCRDs(user, "-i", strings.Join(providers, ","))
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			user, generate := user.For(t), []string{"cluster", "generate", "demo", "-i", provider}
			starter := user.LCM(append(generate, "--list-variables", "-o", "values")...).Stdout
			variables := describedVariables(user, provider, generate...)
			describedVariables(user, provider, "management-cluster", "generate", "-i", provider)
			for _, variable := range variables {
				entry := "\n" + variable.Name + ":"
				starter = strings.Replace(starter, entry+"\n", entry+" "+asJSON(t, cmp.Or(variable.Example, "mine"))+"\n", 1)
			}
			result := user.LCM(append(generate, "-f", user.Write("values.yaml", starter), "--validate", "strict")...)
			if server.accepts(t, result.Stdout); strings.Contains(result.Stderr, "Warning") {
				t.Error(result.Stderr)
			}
			for _, unwanted := range []string{"capz-ci", "storagePolicyName"} {
				if strings.Contains(result.Stdout, unwanted) {
					t.Errorf("the manifest has %s", unwanted)
				}
			}
		})
	}
	result := user.LCM("cluster", "generate", "demo", "-i", "azure",
		"-f", corpus(t, "values", "infrastructure-azure.yaml"), "--kubernetes-version", "v1.34.1")
	harness.Contains(t, result.Stderr, `CI_RG has its default, "capz-ci"`)
}

// describedVariables wants a description for each of a provider's variables, and returns them all.
func describedVariables(user *harness.User, provider string, command ...string) (variables []lcm.Variable) {
	harness.Check(user.T, json.Unmarshal([]byte(user.LCM(append(command, "--list-variables", "-o", "json")...).Stdout), &variables))
	for _, variable := range variables {
		if variable.DeclaredBy == "infrastructure-"+provider && variable.Description == "" {
			user.T.Errorf("%s has no description", variable.Name)
		}
	}
	return variables
}

// TestBuiltinSchemas wants no built-in schema to refuse or change what an upstream template gives with the corpus's values.
func TestBuiltinSchemas(t *testing.T) {
	t.Parallel()
	user, newest := builtinUser(t), newestReleases(t)
	for _, r := range rows(t) {
		own := "../../providers/" + r.provider
		if _, err := os.Stat(own + "/schema.yaml"); err != nil || newest[r.provider].version != r.version || r.release() == unreleasedVCD {
			continue
		}
		// The bundle corrects these, as TestGKEKeepsItsVersionAndSize shows.
		if strings.HasPrefix(r.plan, "gke") {
			continue
		}
		bare := user.LCM(r.args(t, "--bom", r.bom(user, fromFolder), "--validate", "off")...).Stdout
		// The server refuses this item of azure's Windows plans, so the bundle leaves it out.
		if strings.Contains(r.plan, "windows") {
			bare = regexp.MustCompile(`(?m)^ +sshAuthorizedKeys:\n +- ""\n`).ReplaceAllString(bare, "")
		}
		if diff := gocmp.Diff(bare, user.LCM(r.args(t, "--validate", "off")...).Stdout); diff != "" {
			t.Errorf("%s:\n%.1000s", r, diff)
		}
	}
}
