// Package fileset holds a bundle's files, wherever they came from, within lcm's limits.
package fileset

import (
	"bytes"
	_ "crypto/sha256" // go-digest needs the algorithm linked in
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/opencontainers/go-digest"
)

// The limits of one bundle.
const (
	MaxFileSize = 64 << 20
	MaxSize     = 256 << 20
	MaxFiles    = 10_000
)

// A File is read only when it is needed.
type File struct {
	Size int64
	// Digest is set where the source states it, which saves reading the file to identify it.
	Digest digest.Digest
	Read   func() ([]byte, error)
	// local and name locate a file in a folder of this machine. For any other, local is nil.
	local fs.FS
	name  string
}

// Bytes returns a File that holds data.
func Bytes(data []byte) File {
	return File{Size: int64(len(data)), Read: func() ([]byte, error) { return data, nil }}
}

// Sum returns the SHA-256 digest of the file's content.
func (f File) Sum() (digest.Digest, error) {
	if f.Digest != "" && f.Digest.Algorithm() == digest.SHA256 {
		return f.Digest, nil
	}
	data, err := f.Read()
	return digest.FromBytes(data), err
}

// Fingerprint identifies the file's content for the cache. For a file in the user's own folder it need not withstand
// an attacker, so it is an xxHash, which is ten times as quick as SHA-256.
func (f File) Fingerprint() (string, error) {
	if f.local == nil {
		sum, err := f.Sum()
		return sum.String(), err
	}
	file, err := f.local.Open(f.name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	size, err := io.Copy(hash, file)
	return fmt.Sprintf("xxh64:%d-%x", size, hash.Sum64()), err
}

// A Set maps slash-separated paths to files.
type Set map[string]File

// Names returns the sorted paths.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Has reports whether the set holds a file.
func (s Set) Has(name string) bool {
	_, ok := s[name]
	return ok
}

// Under returns the sorted paths that start with prefix.
func (s Set) Under(prefix string) []string {
	var names []string
	for name := range s {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Sub returns the files whose paths start with prefix, without it.
func (s Set) Sub(prefix string) Set {
	sub := Set{}
	for name, file := range s {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			sub[rest] = file
		}
	}
	return sub
}

// Read returns a file's bytes.
func (s Set) Read(name string) ([]byte, error) {
	file, ok := s[name]
	if !ok {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return file.Read()
}

// Text returns a file as UTF-8 with LF line ends.
func (s Set) Text(name string) ([]byte, error) {
	data, err := s.Read(name)
	if err != nil {
		return nil, err
	}
	return DecodeSource(name, data)
}

// Over returns the files of s, and those of base whose names s lacks.
func (s Set) Over(base Set) Set {
	merged := make(Set, len(s)+len(base))
	maps.Copy(merged, base)
	maps.Copy(merged, s)
	return merged
}

// Listing returns what sha256sum prints for the files in byte order of their names. Its digest
// is the pin of a release, so this format can never change.
func (s Set) Listing() ([]byte, error) {
	var listing bytes.Buffer
	for _, name := range s.Names() {
		sum, err := s[name].Sum()
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&listing, "%s  %s\n", sum.Encoded(), name)
	}
	return listing.Bytes(), nil
}

// ParseListing returns the digests in a listing by name, or nothing if it is not one.
func ParseListing(listing []byte) map[string]digest.Digest {
	sums := map[string]digest.Digest{}
	for line := range strings.Lines(string(listing)) {
		encoded, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		sum := digest.NewDigestFromEncoded(digest.SHA256, encoded)
		if cleaned, err := Clean(name); err != nil || cleaned != name || sum.Validate() != nil {
			return nil
		}
		sums[name] = sum
	}
	return sums
}

// Hash returns the digest of the files' names and contents.
func (s Set) Hash() (digest.Digest, error) {
	listing, err := s.Listing()
	return digest.FromBytes(listing), err
}

// Clean returns a path from an archive or a manifest in its plain form. It refuses one that
// would lead outside the bundle on any operating system.
func Clean(name string) (string, error) {
	cleaned := path.Clean(name)
	drive := len(cleaned) > 1 && cleaned[1] == ':'
	if !fs.ValidPath(cleaned) || drive || strings.Contains(cleaned, `\`) || strings.ContainsFunc(cleaned, unicode.IsControl) {
		return "", fmt.Errorf("path %q leads outside the bundle", name)
	}
	return cleaned, nil
}
