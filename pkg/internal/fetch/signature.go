package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
)

// ErrUnsigned says that content has no signature of anyone who must have signed it.
var ErrUnsigned = errors.New("no valid signature")

// signaturePrefix starts the cache's name for the proof that someone has signed a digest.
const signaturePrefix = "signature/"

func unsignable(place string) error {
	return fmt.Errorf("%s: %w: only what is in a registry can be signed; publish it and run `cosign sign`, or drop the key",
		place, ErrUnsigned)
}

// A verification seeks one valid signature of a digest.
type verification struct {
	*image
	subject    digest.Digest
	keys       []*signature.Key
	identities []bom.Identity
	// via, if not nil, may hold Sigstore's public root.
	via *Copy
	// faults says why each signature without a key has not counted.
	faults []string
}

// Verify returns who of some signers has signed the content's digest, or fails. via may be nil.
// The cache keeps the signatures and not the verdict, so every run does the cryptography.
func (f *Fetcher) Verify(ctx context.Context, content *Content, signers Signers, via *Copy) (signer string, err error) {
	v := verification{image: content.image, subject: content.Digest, via: via}
	if v.keys, v.identities, err = f.readSigners(signers); err != nil {
		return "", err
	}
	if v.image == nil {
		return "", unsignable("its source")
	}
	if via == nil && content.IsCopy && len(v.identities) > 0 {
		if v.via, err = ReadCopy(content); err != nil {
			return "", err
		}
	}
	// A new root may be what these lack, and the registry may have newer ones.
	if signer, _, _ = v.find(ctx, v.kept(), f.strict); signer != "" {
		return signer, nil
	}
	artifacts, err := v.artifacts(ctx, content.Digest.String())
	if err != nil {
		return "", fmt.Errorf("cannot check the signature: %w", err)
	}
	// One damaged signature must not hide a good one.
	var all []signature.Proof
	var unread error
	for _, artifact := range artifacts[1:] {
		proofs, err := v.proofs(ctx, artifact.Root)
		all, unread = append(all, proofs...), cmp.Or(unread, err)
	}
	signer, proof, err := v.find(ctx, all, f.strict)
	if signer == "" && err == nil && !f.strict && !f.Offline {
		if renewed, newProof, renewErr := v.find(ctx, all, true); renewErr == nil {
			signer, proof = renewed, newProof
		}
	}
	switch err = cmp.Or(err, unread); {
	case signer != "":
		data, _ := json.Marshal(proof) // it is bytes and text
		return signer, f.stored(f.Cache.Put(v.cacheName(v.keyOf(proof)), data))
	case err != nil:
		return "", fmt.Errorf("cannot check the signature: %w", err)
	case len(artifacts) == 1:
		return "", fmt.Errorf("%s: %w: %s is not signed; run `cosign sign`, or copy it with its signatures", v.image, ErrUnsigned,
			v.subject)
	}
	return "", v.refusal()
}

// cacheName returns the name of the proof that a key has signed, or for nil that one of the identities has.
func (v *verification) cacheName(key *signature.Key) string {
	id := digest.FromString(fmt.Sprintf("%q", v.identities))
	if key != nil {
		id = key.ID
	}
	return fmt.Sprintf("%s%s %s", signaturePrefix, v.subject, id)
}

func (v *verification) kept() (proofs []signature.Proof) {
	for _, key := range append(slices.Clip(v.keys), nil) {
		var proof signature.Proof
		if data, ok := v.Cache.Get(v.cacheName(key)); ok && json.Unmarshal(data, &proof) == nil {
			proofs = append(proofs, proof)
		}
	}
	return proofs
}

// keyOf returns the key that has made a proof, or nil.
func (v *verification) keyOf(proof signature.Proof) *signature.Key {
	if at := slices.IndexFunc(v.keys, func(key *signature.Key) bool { return key.Signed(v.subject, proof) }); at >= 0 {
		return v.keys[at]
	}
	return nil
}

// find returns the first valid proof, with its signer, or "". fresh asks for Sigstore's newest root.
func (v *verification) find(ctx context.Context, proofs []signature.Proof, fresh bool) (string, signature.Proof, error) {
	for _, proof := range proofs {
		if key := v.keyOf(proof); key != nil {
			return nameKey(key), proof, nil
		}
	}
	for _, proof := range proofs {
		if len(v.identities) == 0 || !proof.IsKeyless() {
			continue
		}
		root, err := v.trustedRoot(ctx, v.via, fresh)
		if err != nil {
			return "", proof, err
		}
		identity, err := root.Signer(v.subject, proof)
		signer := nameIdentity(identity)
		switch {
		case err != nil:
			v.faults = append(v.faults, "a signature does not count: "+err.Error())
		case signature.IsAmong(identity, v.identities):
			return signer, proof, nil
		default:
			v.faults = append(v.faults, "it is signed by "+signer)
		}
	}
	return "", signature.Proof{}, nil
}

func (v *verification) refusal() error {
	wanted := "with the given public key; check the key with the publisher"
	if len(v.identities) > 0 {
		faults := slices.Compact(slices.Sorted(slices.Values(v.faults)))
		wanted = strings.Join(append([]string{"by anyone that verify names"}, faults...), "\n  ")
	}
	return fmt.Errorf("%s: %w: %s is not signed %s", v.image, ErrUnsigned, v.subject, wanted)
}

func (im *image) proofs(ctx context.Context, attached ocispec.Descriptor) (proofs []signature.Proof, err error) {
	data, err := im.manifest(ctx, attached.Digest)
	var manifest ocispec.Manifest
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		if signature.IsSignature(layer) {
			data, readErr := im.blob(ctx, layer).Read()
			proofs = append(proofs, signature.NewProof(layer, data))
			err = cmp.Or(err, readErr)
		}
	}
	return proofs, err
}
