//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const (
	vendorIssuer  = "https://token.actions.example"
	vendorSubject = "ci@acme.example"
	vendorVerify  = `{identities: [{issuer: "` + vendorIssuer + `", subject: 'ci@acme\.example'}]}`
)

// A sigstore is an authority and a log of the test's own.
type sigstore struct {
	*ca.VirtualSigstore
	t testing.TB
}

func newSigstore(t testing.TB) sigstore { return sigstore{harness.Must(ca.NewVirtualSigstore())(t), t} }

// root returns its trusted_root.json. Its certificates are in no log, so a root that lists one refuses them all.
func (s sigstore) root(certificateLogs map[string]*root.TransparencyLog) string {
	logs := s.RekorLogs()
	for id, log := range logs {
		log.ID, log.ValidityPeriodEnd = harness.Must(hex.DecodeString(id))(s.t), time.Time{}
	}
	authorities := s.FulcioCertificateAuthorities()
	trusted := harness.Must(root.NewTrustedRoot(root.TrustedRootMediaType01, authorities, certificateLogs, nil, logs))(s.t)
	return string(harness.Must(trusted.MarshalJSON())(s.t))
}

// A signing says how a signature departs from the right one.
type signing struct {
	subject, issuer, digest string
	isUnlogged, isLegacy    bool
	late                    time.Duration
}

// sign attaches a signature to what `bundle push` printed.
func (s sigstore) sign(pushed string, how signing) {
	t := s.t
	tagged, digest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(pushed), "oci://"), "@")
	certificate, key, err := s.GenerateLeafCert(cmp.Or(how.subject, vendorSubject), cmp.Or(how.issuer, vendorIssuer))
	harness.Check(t, err)
	sign := func(data []byte) []byte {
		sum := sha256.Sum256(data)
		return harness.Must(ecdsa.SignASN1(rand.Reader, key.(*ecdsa.PrivateKey), sum[:]))(t)
	}
	encode, logID, logged := base64.StdEncoding.EncodeToString, harness.Must(s.RekorLogID())(t), time.Now().Add(how.late).Unix()
	promise := func(body []byte) (tlog.RekorPayload, []byte) {
		entry := tlog.RekorPayload{Body: encode(body), IntegratedTime: logged, LogID: logID}
		return entry, harness.Must(s.RekorSignPayload(entry))(t)
	}
	if how.isLegacy {
		payload := fmt.Appendf(nil, `{"critical":{"identity":{"docker-reference":""},"image":{"docker-manifest-digest":%q},`+
			`"type":"cosign container image signature"},"optional":null}`, cmp.Or(how.digest, digest))
		signature, text := encode(sign(payload)), harness.Must(cryptoutils.MarshalCertificateToPEM(certificate))(t)
		annotations := map[string]string{"dev.cosignproject.cosign/signature": signature, "dev.sigstore.cosign/certificate": string(text)}
		entry, stamp := promise(fmt.Appendf(nil, `{"apiVersion":"0.0.1","kind":"hashedrekord",`+
			`"spec":{"data":{"hash":{"algorithm":"sha256",`+
			`"value":"%x"}},"signature":{"content":%q,"publicKey":{"content":%q}}}}`, sha256.Sum256(payload), signature, encode(text)))
		if !how.isUnlogged {
			annotations["dev.sigstore.cosign/bundle"] = asJSON(t, map[string]any{"SignedEntryTimestamp": stamp, "Payload": entry})
		}
		harness.PushImage(t, tagged[:strings.LastIndex(tagged, ":")+1]+strings.Replace(digest, ":", "-", 1)+".sig",
			harness.Layer{MediaType: "application/vnd.dev.cosign.simplesigning.v1+json", Data: payload, Annotations: annotations})
		return
	}
	const payloadType, mediaType = "application/vnd.in-toto+json", "application/vnd.dev.sigstore.bundle.v0.3+json"
	statement := fmt.Appendf(nil, `{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":%q}}],`+
		`"predicateType":"https://sigstore.dev/cosign/sign/v1","predicate":{}}`, strings.TrimPrefix(cmp.Or(how.digest, digest), "sha256:"))
	signature := sign(dsse.PAE(payloadType, statement))
	envelope := &dsse.Envelope{PayloadType: payloadType, Payload: encode(statement), Signatures: []dsse.Signature{{Sig: encode(signature)}}}
	entries := ""
	if !how.isUnlogged {
		generated := harness.Must(s.GenerateTlogEntry(certificate, envelope, signature, logged, false))(t)
		body := generated.TransparencyLogEntry().GetCanonicalizedBody()
		proof := harness.Must(s.GetInclusionProof(body))(t)
		_, stamp := promise(body)
		entries = fmt.Sprintf(`{"logId": {"keyId": %q}, "kindVersion": {"kind": "dsse", "version": "0.0.1"}, "integratedTime": "%d",
  "inclusionPromise": {"signedEntryTimestamp": %q}, "canonicalizedBody": %q,
  "inclusionProof": {"rootHash": %q, "treeSize": "1", "checkpoint": {"envelope": %s}}}`, encode(harness.Must(hex.DecodeString(logID))(t)),
			logged, encode(stamp), encode(body), encode(harness.Must(hex.DecodeString(*proof.RootHash))(t)), asJSON(t, proof.Checkpoint))
	}
	data := fmt.Appendf(nil, `{"mediaType": %q, "dsseEnvelope": %s, "verificationMaterial": {"certificate": {"rawBytes": %q},
  "tlogEntries": [%s]}}`, mediaType, asJSON(t, envelope), encode(certificate.Raw), entries)
	repository, layer := harness.Repository(t, tagged), content.NewDescriptorFromBytes(mediaType, data)
	repository.SkipReferrersGC = true
	harness.Check(t, repository.Push(t.Context(), layer, bytes.NewReader(data)))
	harness.Must(oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_1, mediaType, oras.PackManifestOptions{
		Subject: new(harness.Must(repository.Resolve(t.Context(), digest))(t)), Layers: []ocispec.Descriptor{layer},
	}))(t)
}

func TestKeylessAgreesWithCosign(t *testing.T) {
	t.Parallel()
	needTools(t, "cosign")
	user, host, authority := harness.NewUser(t), dockerRegistry(t), newSigstore(t)
	user.Write("config/config.yaml", "trustedRoot: "+user.Write("root.json", authority.root(nil)))
	user.LCM("bundle", "init", "acme")
	verdicts := func(pushed string, more ...string) (ours, theirs harness.Result) {
		pushed = strings.TrimSpace(pushed)
		return user.Try("lcm", "bundle", "verify", pushed, "--issuer", vendorIssuer, "--subject", `ci@acme\.example`),
			user.Try("cosign", append([]string{"verify", "--trusted-root", "root.json", "--certificate-oidc-issuer", vendorIssuer,
				"--certificate-identity", vendorSubject, strings.TrimPrefix(pushed, "oci://")}, more...)...)
	}
	for _, isLegacy := range []bool{false, true} {
		for name, how := range map[string]signing{
			"right": {}, "identity": {subject: "not-" + vendorSubject}, "issuer": {issuer: vendorIssuer + ".org"},
			"digest": {digest: "sha256:" + strings.Repeat("0", 64)}, "unlogged": {isUnlogged: true}, "late": {late: 30 * time.Minute},
		} {
			how.isLegacy = isLegacy
			pushed := user.LCM("bundle", "push", "acme", fmt.Sprintf("oci://%s/%s-%t", host, name, isLegacy)).Stdout
			authority.sign(pushed, how)
			// The cache knows signatures by digest, and all these have one.
			user = user.Cold()
			ours, theirs := verdicts(pushed, "--insecure-ignore-sct")
			if isRight := name == "right"; (ours.Code == 0) != isRight || (theirs.Code == 0) != isRight {
				t.Errorf("%s, legacy %t:\nlcm: %+v\ncosign: %+v", name, isLegacy, ours, theirs)
			}
		}
	}
	for _, other := range []string{authority.root(authority.CTLogs()), newSigstore(t).root(nil)} {
		user.Write("root.json", other)
		if ours, theirs := verdicts("oci://" + host + "/right-false:v0.1.0"); ours.Code == 0 || theirs.Code == 0 {
			t.Errorf("under another root:\nlcm: %+v\ncosign: %+v", ours, theirs)
		}
	}
}

func TestKeylessOffline(t *testing.T) {
	t.Parallel()
	user, registry, authority := harness.NewUser(t), harness.StartRegistry(t), newSigstore(t)
	trust := "trustedRoot: " + user.Write("root.json", authority.root(nil)) + "\n"
	user.Write("config/config.yaml", trust)
	user.LCM("bundle", "init", "acme")
	pushed := strings.TrimSpace(user.LCM("bundle", "push", "acme", "oci://"+registry.Host+"/acme").Stdout)
	add := []string{"provider", "add", pushed, "--bom", "bom.yaml", "--issuer", vendorIssuer, "--subject", `ci@acme\.example`}
	user.Refused("is not signed", add...)
	authority.sign(pushed, signing{})
	user.LCM(add...)
	bom := strings.TrimSpace(user.LCM("bom", "push", "oci://"+registry.Host+"/bom:v1", "--bom", "bom.yaml").Stdout)
	user.Write("config/config.yaml", trust+"bom: "+bom+"\nverify: "+vendorVerify)
	authority.sign(bom, signing{subject: "other@acme.example", isLegacy: true})
	user.Refused("it is signed by other@acme.example of "+vendorIssuer, "provider", "list")
	authority.sign(bom, signing{})

	generate := []string{"cluster", "generate", "demo", "--validate", "off"}
	want := user.LCM(generate...).Stdout
	user.LCM("bom", "copy", "copy.tar")
	registry.Requests()
	if user.LCM(generate...).Stdout != want || user.Cold().LCM(append(generate, "--bom", "copy.tar")...).Stdout != want {
		t.Error("the cache or the copy gives another manifest")
	}
	if asked := registry.Requests(); len(asked) > 0 {
		t.Errorf("the registry was asked: %v", asked)
	}
	user.Write("root.json", newSigstore(t).root(nil))
	user.Refused("signature", append(generate, "--offline")...)
	user.Refused("no valid signature", append(generate, "--bom", "copy.tar")...)
}
