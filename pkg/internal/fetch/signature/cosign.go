// Package signature checks the signatures that cosign makes, with a key or without, in both of its formats.
package signature

import (
	"bytes"
	"crypto"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"github.com/sigstore/sigstore/pkg/signature/payload"
)

const (
	legacyAnnotation      = "dev.cosignproject.cosign/signature"
	certificateAnnotation = "dev.sigstore.cosign/certificate"
	logAnnotation         = "dev.sigstore.cosign/bundle"
	bundleType            = "application/vnd.dev.sigstore.bundle"
	statementType         = "application/vnd.in-toto+json"
	// signPredicate tells a signature from an attestation, which may well say that an image is bad.
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
	maxLayerSize  = 1 << 20
)

// LegacyTag returns the tag under which the older format keeps the signatures of a digest.
func LegacyTag(signed digest.Digest) string {
	return signed.Algorithm().String() + "-" + signed.Encoded() + ".sig"
}

// A Proof is one signature, with all that it takes to check it.
type Proof struct {
	// Layer is a Sigstore bundle or, where Signature is set, the payload that it signs.
	Layer     []byte `json:"layer"`
	Signature []byte `json:"signature,omitempty"`
	// Certificate and LogEntry go with a Signature that was made without a key.
	Certificate string `json:"certificate,omitempty"`
	LogEntry    string `json:"logEntry,omitempty"`
}

// IsSignature reports whether a layer may hold a signature.
func IsSignature(layer ocispec.Descriptor) bool {
	return layer.Size <= maxLayerSize && layer.Digest.Validate() == nil &&
		(layer.Annotations[legacyAnnotation] != "" || strings.HasPrefix(layer.MediaType, bundleType))
}

// NewProof returns the signature in a layer.
func NewProof(layer ocispec.Descriptor, data []byte) Proof {
	signed, _ := base64.StdEncoding.DecodeString(layer.Annotations[legacyAnnotation]) // a malformed one will not verify
	return Proof{
		Layer: data, Signature: signed, Certificate: layer.Annotations[certificateAnnotation], LogEntry: layer.Annotations[logAnnotation],
	}
}

// A Key is a public key.
type Key struct {
	// ID is the same for every way to write the key.
	ID        digest.Digest
	verifiers []signature.Verifier
}

// ParseKeys reads each public key in some PEM text.
func ParseKeys(text string) (keys []*Key, _ error) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		key, err := parseKey(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	// The decoder passes over a damaged block.
	if len(keys) == 0 || len(keys) != strings.Count(text, "-----BEGIN ") {
		return nil, errNoKey
	}
	return keys, nil
}

var errNoKey = errors.New("the public key is not one in PEM, such as cosign.pub")

func parseKey(block *pem.Block) (*Key, error) {
	public, err := cryptoutils.UnmarshalPEMToPublicKey(pem.EncodeToMemory(block))
	if err != nil {
		return nil, errNoKey
	}
	// cosign hashes by the key's size, and its older releases always with SHA-256.
	bySize, err := signature.LoadDefaultVerifier(public)
	if err != nil {
		return nil, fmt.Errorf("public key: %w", err)
	}
	fixed, err := signature.LoadVerifier(public, crypto.SHA256)
	if err != nil {
		return nil, fmt.Errorf("public key: %w", err)
	}
	encoded, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err != nil {
		return nil, fmt.Errorf("public key: %w", err)
	}
	return &Key{ID: digest.FromBytes(encoded), verifiers: []signature.Verifier{bySize, fixed}}, nil
}

// Signed reports whether a proof is this key's signature of a digest.
func (k *Key) Signed(subject digest.Digest, proof Proof) bool {
	check := checkBundle
	if len(proof.Signature) > 0 {
		check = checkLegacy
	}
	return slices.ContainsFunc(k.verifiers, func(verifier signature.Verifier) bool { return check(verifier, subject, proof) })
}

func checkLegacy(verifier signature.Verifier, subject digest.Digest, proof Proof) bool {
	return verifier.VerifySignature(bytes.NewReader(proof.Signature), bytes.NewReader(proof.Layer)) == nil &&
		isPayloadOf(subject, proof.Layer)
}

// isPayloadOf reports whether what the older format signs is the claim to a digest.
func isPayloadOf(subject digest.Digest, data []byte) bool {
	var claim payload.SimpleContainerImage
	return json.Unmarshal(data, &claim) == nil &&
		claim.Critical.Type == payload.CosignSignatureType && claim.Critical.Image.DockerManifestDigest == subject.String()
}

type statement struct {
	PredicateType string             `json:"predicateType"`
	Subjects      []statementSubject `json:"subject"`
}

type statementSubject struct {
	Digests map[digest.Algorithm]string `json:"digest"`
}

func checkBundle(verifier signature.Verifier, subject digest.Digest, proof Proof) bool {
	var bundle struct {
		Envelope json.RawMessage `json:"dsseEnvelope"`
	}
	if json.Unmarshal(proof.Layer, &bundle) != nil {
		return false
	}
	// VerifySignature puts the envelope's payload here.
	var signed []byte
	envelopes := dsse.WrapVerifier(verifier, dsse.WithExpectedPayloadType(statementType), dsse.WithDecodedPayload(&signed))
	if envelopes.VerifySignature(bytes.NewReader(bundle.Envelope), nil) != nil {
		return false
	}
	var claim statement
	if json.Unmarshal(signed, &claim) != nil || claim.PredicateType != signPredicate {
		return false
	}
	isSubject := func(s statementSubject) bool { return s.Digests[subject.Algorithm()] == subject.Encoded() }
	return slices.ContainsFunc(claim.Subjects, isSubject)
}
