package signature

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/opencontainers/go-digest"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/capi-lcm/lcm/pkg/bom"
)

// A Root holds the authorities and the logs of one Sigstore.
type Root struct{ verifier *verify.Verifier }

// ParseRoot reads a trusted_root.json. Where that lists a log of certificates, each certificate must prove that it is in one.
func ParseRoot(data []byte) (*Root, error) {
	trusted, err := root.NewTrustedRootFromJSON(data)
	if err != nil {
		return nil, fmt.Errorf("not a trusted root of Sigstore's: %w", err)
	}
	options := []verify.VerifierOption{verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1)}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trusted, options...)
	return &Root{verifier: verifier}, err
}

// IsKeyless reports whether the proof has a certificate.
func (p Proof) IsKeyless() bool {
	return p.Certificate != "" || len(p.Signature) == 0 && bytes.Contains(p.Layer, []byte(`"certificate`))
}

// Signer returns who has signed a digest, if the proof is in the log and was made while its certificate was valid.
func (r *Root) Signer(subject digest.Digest, proof Proof) (bom.Identity, error) {
	read := readBundle
	if len(proof.Signature) > 0 {
		read = readLegacy
	}
	entity, artifact, err := read(subject, proof)
	if err != nil {
		return bom.Identity{}, err
	}
	// The caller judges the identity, so that it can say who has signed instead.
	result, err := r.verifier.Verify(entity, verify.NewPolicy(artifact, verify.WithoutIdentitiesUnsafe()))
	switch {
	case err != nil:
		return bom.Identity{}, err
	case result.Signature == nil || result.Signature.Certificate == nil:
		return bom.Identity{}, errors.New("it has no certificate")
	}
	signer := bom.Identity{Issuer: result.Signature.Certificate.Issuer, Subject: result.Signature.Certificate.SubjectAlternativeName}
	if result.Statement != nil && result.Statement.GetPredicateType() != signPredicate {
		return signer, errors.New("it is an attestation")
	}
	return signer, nil
}

// IsAmong reports whether a signer is one of some valid identities.
func IsAmong(signer bom.Identity, identities []bom.Identity) bool {
	return slices.ContainsFunc(identities, func(identity bom.Identity) bool {
		matches, _ := regexp.MatchString(`^(?:`+identity.Subject+`)$`, signer.Subject)
		return matches && identity.Issuer == signer.Issuer
	})
}

func readBundle(subject digest.Digest, proof Proof) (*bundle.Bundle, verify.ArtifactPolicyOption, error) {
	entity := new(bundle.Bundle)
	sum, err := hex.DecodeString(subject.Encoded())
	return entity, verify.WithArtifactDigest(subject.Algorithm().String(), sum), errors.Join(err, entity.UnmarshalJSON(proof.Layer))
}

// A legacyEntry is an entry of the log, as the older format has it.
type legacyEntry struct {
	SignedEntryTimestamp []byte
	Payload              struct {
		Body           []byte `json:"body"`
		IntegratedTime int64  `json:"integratedTime"`
		LogIndex       int64  `json:"logIndex"`
		LogID          string `json:"logID"`
	}
}

// readLegacy turns the older format's annotations into a bundle over its payload.
func readLegacy(subject digest.Digest, proof Proof) (*bundle.Bundle, verify.ArtifactPolicyOption, error) {
	var entry legacyEntry
	certificate, _ := pem.Decode([]byte(proof.Certificate))
	switch {
	case !isPayloadOf(subject, proof.Layer):
		return nil, nil, errors.New("it is of another digest")
	case certificate == nil:
		return nil, nil, errors.New("it has no certificate")
	case json.Unmarshal([]byte(proof.LogEntry), &entry) != nil:
		return nil, nil, errors.New("it has no entry of the transparency log")
	}
	logID, _ := hex.DecodeString(entry.Payload.LogID) // no log has a malformed one
	sum := sha256.Sum256(proof.Layer)
	entity, err := bundle.NewBundle(&protobundle.Bundle{
		MediaType: bundleType + "+json;version=0.1",
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_X509CertificateChain{X509CertificateChain: &protocommon.X509CertificateChain{
				Certificates: []*protocommon.X509Certificate{{RawBytes: certificate.Bytes}},
			}},
			TlogEntries: []*protorekor.TransparencyLogEntry{{
				LogIndex: entry.Payload.LogIndex, LogId: &protocommon.LogId{KeyId: logID}, IntegratedTime: entry.Payload.IntegratedTime,
				KindVersion:       &protorekor.KindVersion{Kind: "hashedrekord", Version: "0.0.1"},
				InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: entry.SignedEntryTimestamp},
				CanonicalizedBody: entry.Payload.Body,
			}},
		},
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]},
			Signature:     proof.Signature,
		}},
	})
	return entity, verify.WithArtifact(bytes.NewReader(proof.Layer)), err
}
