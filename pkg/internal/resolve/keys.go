package resolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
)

// MapKeys returns an entry with something else in the place of each path of a public key.
func MapKeys(entry bom.Entry, change func(path string) (string, error)) (bom.Entry, error) {
	var keyErr, verifyErr, baseErr error
	if entry.PublicKey != "" && !source.IsPEM(entry.PublicKey) {
		entry.PublicKey, keyErr = change(entry.PublicKey)
	}
	entry.Verify, verifyErr = mapKeys(entry.Verify, change)
	if entry.Base != nil {
		entry.Base = new(*entry.Base)
		entry.Base.Verify, baseErr = mapKeys(entry.Base.Verify, change)
	}
	return entry, errors.Join(keyErr, verifyErr, baseErr)
}

func mapKeys(verify *bom.Verify, change func(path string) (string, error)) (_ *bom.Verify, err error) {
	if verify == nil {
		return nil, nil
	}
	keys := slices.Clone(verify.Keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if !source.IsPEM(keys[i]) {
			keys[i], err = change(keys[i])
		}
	}
	return &bom.Verify{Keys: keys, Identities: verify.Identities}, err
}

// keysIn returns the change that finds keys from a file's folder.
func keysIn(dir string) func(string) (string, error) {
	return func(path string) (string, error) {
		path, err := source.Resolve(dir, path)
		if err != nil {
			return "", fmt.Errorf("public key: %w", err)
		}
		return path, nil
	}
}

// baseAt returns a base at some source, without a pin, that needs the same signature as another, which may be nil.
func baseAt(old *bom.Base, place string) *bom.Base {
	if old == nil {
		return &bom.Base{Source: place}
	}
	return &bom.Base{Source: place, Verify: old.Verify}
}
