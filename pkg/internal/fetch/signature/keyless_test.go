package signature

import (
	"testing"

	"github.com/sigstore/sigstore-go/pkg/testing/data"

	"github.com/capi-lcm/lcm/pkg/bom"
)

// TestPublicSigstore checks a real entry of the public Sigstore, whose certificates must prove that they are logged.
func TestPublicSigstore(t *testing.T) {
	t.Parallel()
	trusted, _ := data.TrustedRoot(t, "public-good.json").MarshalJSON()
	root, err := ParseRoot(trusted)
	if err != nil {
		t.Fatal(err)
	}
	layer, _ := data.Bundle(t, "sigstore.js@2.0.0-provenance.sigstore.json").MarshalJSON()
	const subject = "sha512:46d4e2f74c4877316640000a6fdf8a8b59f1e0847667973e9859f774dd31b8f1" +
		"e0937813b777fb66a2ac67d50540fe34640966eee9fc2ccca387082b4c85cd3c"
	signer, err := root.Signer(subject, Proof{Layer: layer})
	if signer.Issuer != "https://token.actions.githubusercontent.com" || err == nil || err.Error() != "it is an attestation" {
		t.Fatalf("got %v, %v", signer, err)
	}
	for pattern, want := range map[string]bool{
		`https://github\.com/sigstore/sigstore-js/.*`: true, `https://github\.com/sigstore/`: false, `sigstore-js/.*`: false,
		`a|https`: false,
	} {
		if IsAmong(signer, []bom.Identity{{Issuer: signer.Issuer, Subject: pattern}}) != want {
			t.Errorf("%s: want %t", pattern, want)
		}
	}
}
