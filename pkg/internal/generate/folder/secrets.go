package folder

import (
	"bytes"
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

func isEncrypted(data []byte) bool { return bytes.Contains(data, []byte(secret.SOPSMark)) }

// sealOf tells an encrypted file from any other version of it, and is "" for one that does not parse. Giving the file
// other keys leaves it as it is.
func sealOf(encrypted []byte) string {
	objects, err := manifest.Parse("", encrypted, nil)
	for _, object := range objects {
		object.Object["sops"] = object.Text("sops", "mac")
	}
	text, encodeErr := manifest.Encode(objects)
	if err != nil || encodeErr != nil {
		return ""
	}
	return digest.FromBytes(text).Encoded()[:12]
}

// vouchesFor reports whether an entry's hash is that of the plain text of an encrypted file. Without a seal, the user has
// encrypted what lcm wrote.
func (e entry) vouchesFor(encrypted []byte) bool {
	seal := sealOf(encrypted)
	return e.Hash != "" && seal != "" && (e.Seal == "" || e.Seal == seal)
}

// putSecrets stages a file of Secrets. An encrypted one stays encrypted, and keeps its bytes unless its content changes.
func (f *Folder) putSecrets(ctx context.Context, e entry, data, present []byte) (File, error) {
	earlier := f.old[e.Path]
	e.Hash = secret.Hash(data, e.Path)
	switch {
	case !f.encrypts, f.Secrets != SOPS && bytes.Equal(present, f.withHeader(data)):
		return f.put(e, f.withHeader(data), present, true)
	case !isEncrypted(present):
	case earlier.vouchesFor(present):
		if earlier.Hash == e.Hash {
			e.Seal = earlier.Seal
			return f.keep(e), nil
		}
	default:
		// Without the key, the file is encrypted anew.
		objects, err := f.decrypt(ctx, e.Path, present)
		plain, _ := manifest.Encode(objects) // they came from YAML
		if err != nil && f.Check && earlier.Hash == "" {
			f.warnOfUncompared(e.Path)
			return f.keep(e), nil
		}
		if bytes.Equal(plain, data) {
			e.Seal = sealOf(present)
			return f.keep(e), nil
		}
	}
	if f.Check {
		return f.put(e, data, nil, true)
	}
	encrypted, err := f.encrypt(ctx, e.Path, data)
	if err != nil {
		return File{}, fmt.Errorf("%s must be encrypted, and %w", f.path(e.Path), err)
	}
	e.Seal = sealOf(encrypted)
	return f.put(e, encrypted, present, true)
}
