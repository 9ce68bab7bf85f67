package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestSignedBundle(t *testing.T) {
	t.Parallel()
	p, vendor, other := publish(t), harness.NewSigner(t), harness.NewSigner(t)
	p.Write("vendor.pub", "\ufeff"+strings.ReplaceAll(vendor.Public, "\n", "\r\n"))
	p.Write("other.pub", other.Public)
	user := p.With("LCM_BOM=" + p.bom("signed.yaml", "publicKey: vendor.pub"))

	// Content that is in the cache has no more trust than any other.
	p.generates(p.User)
	user.Refused("is not signed", generate...)
	user.Refused("cannot check the signature", append(generate, "--offline")...)
	for _, command := range [][]string{
		{"provider", "pull"}, {"provider", "get", "acme"},
		{"management-cluster", "generate", "-i", "acme"}, {"bom", "copy", "a.tar"},
		{"bom", "images"},
	} {
		user.Refused("no valid signature", command...)
	}
	other.Sign(t, p.acme)
	user.Refused("not signed with the given public key", generate...)
	vendor.Attach(t, p.core, p.acme)
	user.Refused("not signed with the given public key", generate...)

	vendor.Sign(t, p.acme)
	p.generates(user)
	p.generates(user, "--offline")
	user.Refused("not signed with the given public key", append(generate, "--bom", p.bom("wrong.yaml", "publicKey: other.pub"))...)
	user.Refused("publicKey is empty", append(generate, "--bom", p.bom("empty.yaml", "publicKey: ''"))...)
	user.Refused("no such file", append(generate, "--bom", p.bom("lost.yaml", "publicKey: lost.pub"))...)
	user.Refused("only what is in a registry can be signed", append(generate, "--bom", p.Write("folder.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-acme, version: v1.0.0, "+
			"source: fixtures/infrastructure-acme/v1.0.0, publicKey: vendor.pub}]}}"))...)

	user.LCM("bom", "lock")
	p.registry.Requests()
	p.generates(user)
	if requests := p.registry.Requests(); len(requests) > 0 {
		t.Errorf("a pinned, cached and signed bundle cost %v", requests)
	}

	// A tag that moves to unsigned content is refused, though the cache has the signed one.
	p.Write("fixtures/infrastructure-acme/v1.0.0/README.md", "changed")
	p.push("fixtures/infrastructure-acme/v1.0.0", "acme", "--force")
	user.Refused("is not signed", append(generate, "--bom", p.bom("moved.yaml", "publicKey: vendor.pub"))...)
}

// TestCachedProofIsChecked points every name in the cache at the proof of another key.
func TestCachedProofIsChecked(t *testing.T) {
	t.Parallel()
	p, first, second := publish(t), harness.NewSigner(t), harness.NewSigner(t)
	p.Write("first.pub", first.Public)
	p.Write("second.pub", second.Public)
	user := p.With("LCM_CACHE_DIR=" + p.Path("proofs"))
	first.Sign(t, p.acme)
	p.generates(user, "--bom", p.bom("first.yaml", "publicKey: first.pub"))
	second.Sign(t, p.acme)
	p.generates(user, "--bom", p.bom("second.yaml", "publicKey: second.pub"))
	var refs, digests []string
	for _, ref := range harness.Must(filepath.Glob(p.Path("proofs/refs/*")))(t) {
		if name, digest, _ := strings.Cut(string(harness.Must(os.ReadFile(ref))(t)), `"digest"`); strings.Contains(name, "signature/") {
			refs, digests = append(refs, ref), append(digests, digest)
		}
	}
	for i, ref := range refs {
		swapped := strings.Replace(string(harness.Must(os.ReadFile(ref))(t)), digests[i], digests[1-i], 1)
		harness.Check(t, os.WriteFile(ref, []byte(swapped), 0o644))
	}
	user.Refused("cannot check the signature", append(generate, "--offline", "--bom", "first.yaml")...)
}

func TestSignedBOM(t *testing.T) {
	t.Parallel()
	p, author, inside := publish(t), harness.NewSigner(t), harness.NewSigner(t)
	key, insideKey := p.Write("author.pub", author.Public), p.Write("inside.pub", inside.Public)
	base := p.LCM("bom", "push", "oci://"+p.registry.Host+"/base:v1").Stdout
	bom := "oci://" + p.registry.Host + "/bom:v1"
	pushed := p.LCM("bom", "push", bom, "--bom", p.Write("top.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {include: ['"+strings.TrimSpace(base)+
			"'], providers: [{name: overlay-features, version: v1.0.0, source: 'builtin://overlay-features'}]}}")).Stdout

	p.Refused("has no signature", "provider", "list", "--bom-key", key)
	p.Refused("has no signature", "provider", "list", "--bom-key", key, "--bom", "builtin")
	p.Refused("is not signed", "provider", "list", "--bom-key", key, "--bom", bom)
	p.LCM("bom", "copy", "unsigned.tar", "--bom", bom)
	p.Refused("neither this copy nor its original", "provider", "list", "--bom-key", key, "--bom", "unsigned.tar")
	author.Sign(t, pushed)
	p.generates(p.User, "--bom-key", key, "--bom", bom)
	p.generates(p.With("LCM_BOM_KEY="+key), "--bom", bom, "--offline")
	harness.Contains(t, p.LCM("provider", "list", "--bom-key", key, "--bom", bom).Stderr,
		"does not cover the content of infrastructure-acme,")
	harness.Contains(t, p.Try("lcm", "provider", "list", "--bom-key", "").Stderr, "--bom-key is empty")
	harness.Contains(t, p.LCM("bom", "diff", bom, "top.yaml", "--bom-key", key).Stdout, "No changes.")
	p.Refused("has no signature", "bom", "diff", "bom.yaml", "top.yaml", "--bom-key", key)
	tagged, _, _ := strings.Cut(base, "@")
	looseBOM := p.Write("loose.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {include: ['"+tagged+"']}}")
	loose := p.LCM("bom", "push", "oci://"+p.registry.Host+"/loose:v1", "--bom", looseBOM).Stdout
	author.Sign(t, loose)
	harness.Contains(t, p.LCM("provider", "list", "--bom-key", key, "--bom", strings.TrimSpace(loose)).Stderr, tagged+", for want of a pin")

	// The author's signature holds for a copy, and a copy can have one of its own.
	p.LCM("bom", "copy", "signed.tar", "--bom", bom)
	p.registry.Close()
	far := "oci://" + harness.StartRegistry(t).Host + "/bom:v1"
	copied := p.Cold().LCM("bom", "copy", far, "--bom", "signed.tar", "--bom-key", key).Stdout
	p.generates(p.Cold(), "--bom-key", key, "--bom", "signed.tar")
	p.generates(p.Cold(), "--bom-key", key, "--bom", far)
	p.Refused("no valid signature", "provider", "list", "--bom-key", insideKey, "--bom", far)
	inside.Sign(t, copied)
	p.generates(p.Cold(), "--bom-key", insideKey, "--bom", far)
}
