package fetch

import (
	"bytes"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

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
