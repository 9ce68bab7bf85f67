package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
)

// A Signer writes cosign's tag format, for the tests that have only Go. The end-to-end tests use cosign itself.
type Signer struct {
	key *ecdsa.PrivateKey
	// Public is the key in PEM.
	Public string
}

// NewSigner makes a key.
func NewSigner(t testing.TB) *Signer {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	public := Must(x509.MarshalPKIXPublicKey(key.Public()))(t)
	return &Signer{key: key, Public: string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))}
}

// Sign signs what `bundle push` printed.
func (s *Signer) Sign(t testing.TB, pushed string) { s.Attach(t, pushed, pushed) }

// Attach puts a signature of one pushed image where that of another belongs.
func (s *Signer) Attach(t testing.TB, signed, to string) {
	_, digest, _ := strings.Cut(strings.TrimSpace(signed), "@")
	tagged, target, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(to), "oci://"), "@")
	payload := fmt.Appendf(nil,
		`{"critical": {"image": {"docker-manifest-digest": %q}, "type": "cosign container image signature"}}`, digest)
	sum := sha256.Sum256(payload)
	signature := Must(ecdsa.SignASN1(rand.Reader, s.key, sum[:]))(t)
	PushImage(t, tagged[:strings.LastIndex(tagged, ":")+1]+strings.Replace(target, ":", "-", 1)+".sig", Layer{
		MediaType: "application/vnd.dev.cosign.simplesigning.v1+json", Data: payload,
		Annotations: map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signature)},
	})
}
