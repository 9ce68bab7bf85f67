package fetch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// Signers says who must have signed content. It is a bom.Verify as JSON, so that requests can be compared, and "" asks for no one.
type Signers string

// SignersOf returns those of a key, which may be "", and of a Verify, which may be nil.
func SignersOf(key string, verify *bom.Verify) Signers {
	if key == "" && verify == nil {
		return ""
	}
	all := *cmp.Or(verify, &bom.Verify{})
	if key != "" {
		all.Keys = append([]string{key}, all.Keys...)
	}
	data, _ := json.Marshal(all) // it is text
	return Signers(data)
}

func (f *Fetcher) readSigners(signers Signers) (keys []*signature.Key, identities []bom.Identity, _ error) {
	var verify bom.Verify
	_ = json.Unmarshal([]byte(signers), &verify) // SignersOf wrote it
	if err := verify.Validate(); err != nil {
		return nil, nil, err
	}
	for _, key := range verify.Keys {
		text, err := f.ReadKey(key)
		if err != nil {
			return nil, nil, err
		}
		parsed, err := signature.ParseKeys(text)
		if err != nil {
			return nil, nil, err
		}
		keys = append(keys, parsed...)
	}
	return keys, verify.Identities, nil
}

// NameSigners describes each key by its hash, and each identity.
func (f *Fetcher) NameSigners(signers Signers) (names []string, _ error) {
	if signers == "" {
		return nil, nil
	}
	keys, identities, err := f.readSigners(signers)
	for _, key := range keys {
		names = append(names, nameKey(key))
	}
	for _, identity := range identities {
		names = append(names, nameIdentity(identity))
	}
	return names, err
}

func nameKey(key *signature.Key) string { return "the key " + key.ID.String() }

func nameIdentity(identity bom.Identity) string { return identity.Subject + " of " + identity.Issuer }

// ReadKey returns the PEM text of a public key that is given inline or as a path.
func (f *Fetcher) ReadKey(key string) (string, error) {
	if source.IsPEM(key) {
		return key, nil
	}
	data, err := fileset.ReadFile(key)
	if err == nil {
		data, err = fileset.DecodeSource(key, data)
	}
	if err != nil {
		return "", fmt.Errorf("public key: %w", err)
	}
	// What is read here may be published with the BOM.
	if !bytes.Contains(data, []byte("PUBLIC KEY-----")) || bytes.Contains(data, []byte("PRIVATE KEY")) {
		return "", fmt.Errorf("%s is not a PEM public key, such as cosign.pub", key)
	}
	return string(data), nil
}
