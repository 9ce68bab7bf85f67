//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A vault is a user of the real sops, who has the public key. owner has the private one too.
type vault struct {
	*harness.User
	owner     *harness.User
	recipient string
}

func newVault(t *testing.T) vault {
	needTools(t, "sops", "age-keygen")
	user := harness.NewUser(t)
	user.Run("age-keygen", "-o", "age.key")
	user.Write("acme/cluster-template.yaml", `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: "${CLUSTER_NAME}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: "${CLUSTER_NAME}"}, stringData: {own: "${OWN:=own-word}", empty: ""}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: "${SHARED:=shared-word}"}}
`)
	v := vault{user, user.With("SOPS_AGE_KEY_FILE=age.key"), strings.TrimSpace(user.Run("age-keygen", "-y", "age.key").Stdout)}
	v.rule("")
	return v
}

func (v vault) rule(more string) {
	v.Write("out/.sops.yaml", "creation_rules: [{path_regex: '^default/.*secrets.yaml$', age: "+v.recipient+more+"}]")
}

func folderArgs(name string, more ...string) []string {
	return slices.Concat([]string{"cluster", "generate", name, "-i", "./acme", "--validate", "off", "--output-dir", "out"}, more)
}

// holds wants a file to be encrypted, and to have a text once sops has decrypted it.
func (v vault) holds(file, text string) {
	v.T.Helper()
	if harness.Contains(v.T, v.owner.Run("sops", "decrypt", file).Stdout, text); strings.Contains(v.Read(file), text) {
		v.T.Errorf("%s has %s in plain text", file, text)
	}
}

const ownSecrets, sharedSecrets = "out/default/a.secrets.yaml", "out/default/_shared.secrets.yaml"

func TestSOPSKeepsWhatIsUnchanged(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.LCM(folderArgs("a", "--layout", "gitops", "--secrets", "sops")...)
	v.holds(ownSecrets, "own-word")
	before := v.Read(ownSecrets)
	v.LCM(folderArgs("a", "--check")...)
	if v.LCM(folderArgs("a")...); v.Read(ownSecrets) != before {
		t.Error("an unchanged file has other bytes")
	}
	if code := v.Try("lcm", folderArgs("a", "--check", "--set", "OWN=new-word")...).Code; code != 3 {
		t.Errorf("a check of a new password exits with %d", code)
	}
	v.LCM(folderArgs("a", "--set", "OWN=new-word")...)
	v.holds(ownSecrets, "new-word")

	v.owner.Run("sops", "set", ownSecrets, `["stringData"]["own"]`, `"edited"`)
	v.LCM(folderArgs("a", "--set", "OWN=new-word")...)
	v.holds(ownSecrets, "new-word")
}

func TestSOPSMovesASharedSecret(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.LCM(folderArgs("a", "--layout", "gitops", "--secrets", "sops")...)
	v.Refused("give sops the key", folderArgs("b")...)
	v.owner.Refused("Secret/login would change", folderArgs("b", "--set", "SHARED=other-word")...)
	v.owner.LCM(folderArgs("b")...)
	v.holds(sharedSecrets, "shared-word")
	v.holds(ownSecrets, "own-word")
	v.Run("kubectl", "kustomize", "out")
	// The shared file now has only what each cluster gives, so this takes no key.
	v.LCM(folderArgs("c")...)
}

func TestSOPSAfterEncryptingByHand(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.LCM(folderArgs("a", "--secrets", "separate")...)
	v.Run("sops", "--config", "out/.sops.yaml", "encrypt", "--in-place", ownSecrets)
	before := v.Read(ownSecrets)
	v.LCM(folderArgs("a", "--secrets", "separate")...)
	// A folder from before there was an index needs the key for that.
	v.Run("rm", "out/.fleet-index")
	if v.owner.LCM(folderArgs("a")...); v.Read(ownSecrets) != before {
		t.Error("an unchanged file has other bytes")
	}
	v.LCM(folderArgs("a", "--secrets", "separate", "--set", "OWN=new-word")...)
	v.holds(ownSecrets, "new-word")
}

func TestSOPSRules(t *testing.T) {
	t.Parallel()
	for rule, refusal := range map[string]string{
		", encrypted_regex: ^(data|stringData)$":                 "",
		", unencrypted_regex: ^(apiVersion|kind|metadata|type)$": "",
		", unencrypted_suffix: _plain":                           "also encrypts apiVersion",
		", encrypted_suffix: _secret":                            "in plain text",
		", key_groups: [{age: [wrong]}]":                         "sops fails",
	} {
		v := newVault(t)
		v.rule(rule)
		if args := folderArgs("a", "--secrets", "sops"); refusal == "" {
			v.LCM(args...)
			v.holds(ownSecrets, "own-word")
		} else if v.Refused(refusal, args...); v.Run("ls", "-A", "out").Stdout != ".sops.yaml\n" {
			t.Errorf("%s: something was written", rule)
		}
	}
}
