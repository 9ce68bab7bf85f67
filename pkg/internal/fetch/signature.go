package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
)

// ErrUnsigned says that content has no signature of the key that it must be signed with.
var ErrUnsigned = errors.New("no valid signature")

// signaturePrefix starts the cache's name for the proof that a key signed a digest.
const signaturePrefix = "signature/"

func unsignable(place string) error {
	return fmt.Errorf("%s: %w: only an image in a registry can be signed; publish it and run `cosign sign`, or drop the key",
		place, ErrUnsigned)
}

// Verify returns nil only if cosign signed the content's digest with a key, given as a path or as PEM.
// The cache keeps the signature and not the verdict, so every run does the cryptography.
func (f *Fetcher) Verify(ctx context.Context, content *Content, publicKey string) error {
	text, err := f.ReadKey(publicKey)
	if err != nil {
		return err
	}
	key, err := signature.ParseKey(text)
	if err != nil {
		return err
	}
	im := content.image
	if im == nil {
		return unsignable("its mirror")
	}
	name := fmt.Sprintf("%s%s %s", signaturePrefix, content.Digest, key.ID)
	isValid := func(proof signature.Proof) bool { return key.Signed(content.Digest, proof) }
	var kept signature.Proof
	if data, ok := f.Cache.Get(name); ok && json.Unmarshal(data, &kept) == nil && isValid(kept) {
		return nil
	}
	artifacts, err := im.artifacts(ctx, content.Digest.String())
	if err != nil {
		return fmt.Errorf("cannot check the signature: %w", err)
	}
	// One damaged signature must not hide a good one.
	var unread error
	for _, artifact := range artifacts[1:] {
		proofs, err := im.proofs(ctx, artifact.Root)
		unread = cmp.Or(unread, err)
		if index := slices.IndexFunc(proofs, isValid); index >= 0 {
			data, err := json.Marshal(proofs[index])
			if err != nil {
				return err
			}
			return f.stored(f.Cache.Put(name, data))
		}
	}
	switch {
	case unread != nil:
		return fmt.Errorf("cannot check the signature: %w", unread)
	case len(artifacts) == 1:
		return fmt.Errorf("%s: %w: %s is not signed; run `cosign sign`, or copy the image with its signatures",
			im, ErrUnsigned, content.Digest)
	}
	return fmt.Errorf("%s: %w: %s is not signed with the given public key; check the key with the publisher",
		im, ErrUnsigned, content.Digest)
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
