package folder

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

func isEncrypted(data []byte) bool { return bytes.Contains(data, []byte("ENC[AES256_GCM,")) }

var macLine = regexp.MustCompile(`\bmac"?: *"?(ENC\[[^\]]*)`)

// macOf tells an encrypted file from another version of it. Giving it other keys leaves that as it is.
func macOf(encrypted []byte) string {
	match := macLine.FindSubmatch(encrypted)
	if match == nil {
		return ""
	}
	return digest.FromBytes(match[1]).Encoded()[:12]
}

// vouchesFor reports whether an entry's hash is that of the plain text of an encrypted file. Without a MAC, the user has
// encrypted what lcm wrote.
func (e entry) vouchesFor(encrypted []byte) bool {
	return e.Hash != "" && (e.MAC == "" || e.MAC == macOf(encrypted))
}

// putSecrets stages a file of Secrets. An encrypted one stays encrypted, and keeps its bytes unless its content changes.
func (f *Folder) putSecrets(ctx context.Context, e entry, data, present []byte) (File, error) {
	earlier := f.old[e.Path]
	isPlainAlready := bytes.Equal(present, f.withHeader(data))
	if e.Hash = earlier.Hash; !isPlainAlready || e.Hash == "" {
		e.Hash = secret.Hash(data, e.Path)
	}
	switch {
	case !f.encrypts, isPlainAlready && f.Secrets != SOPS:
		return f.put(e, f.withHeader(data), present, true)
	case !isEncrypted(present):
	case earlier.vouchesFor(present):
		if earlier.Hash == e.Hash {
			e.MAC = earlier.MAC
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
			e.MAC = macOf(present)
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
	e.MAC = macOf(encrypted)
	return f.put(e, encrypted, present, true)
}
