// Package source reads the strings that say where a BOM or a bundle is.
package source

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"oras.land/oras-go/v2/registry"
)

// The schemes that lcm reads itself. A source without a scheme is a path.
const (
	OCI     = "oci"
	Builtin = "builtin"
	HTTPS   = "https"
	HTTP    = "http"
	// Copied names what `bom copy` took from a folder; it has a meaning only within that copy.
	Copied = "copy"
)

// BuiltinBOM names the embedded BOM.
const BuiltinBOM = "builtin"

var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)

// Split returns a source's scheme, in lower case, and the rest of it.
func Split(source string) (scheme, rest string) {
	if match := schemePrefix.FindStringSubmatch(source); match != nil {
		return strings.ToLower(match[1]), source[len(match[0]):]
	}
	return "", source
}

// Scheme returns a source's scheme, or "" for a path.
func Scheme(source string) string {
	scheme, _ := Split(source)
	return scheme
}

// IsPath reports whether source names a place on this machine.
func IsPath(source string) bool { return Scheme(source) == "" }

// IsFolderPath reports whether text that may also be a provider's name is a folder's path, such as ./acme.
func IsFolderPath(text string) bool {
	return IsPath(text) && (text == "." || text == ".." || strings.ContainsAny(text, `/\`))
}

// Relative returns a path as a file in dir must state it.
func Relative(dir, path string) string {
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return path
	}
	relative = filepath.ToSlash(relative)
	if !strings.HasPrefix(relative, ".") {
		return "./" + relative
	}
	return relative
}

// IsRelease reports whether source is the URL of a release.
func IsRelease(source string) bool { return Scheme(source) == HTTPS || Scheme(source) == HTTP }

// IsRemote reports whether reading source may take a request.
func IsRemote(source string) bool { return Scheme(source) == OCI || IsRelease(source) }

// IsBuiltin reports whether source is the embedded BOM or an embedded bundle.
func IsBuiltin(source string) bool { return source == BuiltinBOM || Scheme(source) == Builtin }

// IsArchive reports whether source is a file that `bom copy` wrote.
func IsArchive(source string) bool {
	return IsPath(source) && strings.EqualFold(filepath.Ext(source), ".tar")
}

// IsPEM reports whether a public key is given as its text, and not as a path.
func IsPEM(key string) bool { return strings.Contains(key, "-----BEGIN ") }

// Unpin splits oci://REPOSITORY:TAG@DIGEST, or builtin@DIGEST. Any other source comes back whole, with no pin.
func Unpin(source string) (tagged, pin string) {
	tagged, pin, _ = strings.Cut(source, "@")
	isTagged := tagged == BuiltinBOM || Scheme(source) == OCI && strings.Contains(path.Base(tagged), ":")
	if !isTagged || !strings.HasPrefix(pin, "sha") {
		return source, ""
	}
	return tagged, pin
}

// Resolve returns source as seen from the folder dir. An empty dir stands for a file that did not
// come from this machine, and so must not reach into it.
func Resolve(dir, source string) (string, error) {
	switch {
	case !IsPath(source):
		return source, nil
	case dir == "":
		return "", fmt.Errorf("%q is a local path, which a file that came from a registry cannot name", source)
	case filepath.IsAbs(source):
		return filepath.Clean(source), nil
	}
	return filepath.Join(dir, filepath.FromSlash(source)), nil
}

// CheckSecretless refuses a URL with a user or password, which listings and messages would repeat.
func CheckSecretless(source string) error {
	_, rest := Split(source)
	if host, _, _ := strings.Cut(rest, "/"); IsRemote(source) && strings.Contains(host, "@") {
		return fmt.Errorf("a source on %s holds a user or password; use `docker login`, GITHUB_TOKEN or GITLAB_ACCESS_TOKEN",
			url.PathEscape(host[strings.LastIndex(host, "@")+1:]))
	}
	return nil
}

// Reference reads an oci:// source. One with neither tag nor digest gets version as its tag.
func Reference(source, version string) (registry.Reference, error) {
	scheme, rest := Split(source)
	if scheme != OCI {
		return registry.Reference{}, fmt.Errorf("%s: want a reference such as oci://HOST/REPOSITORY:TAG", source)
	}
	if err := CheckSecretless(source); err != nil {
		return registry.Reference{}, err
	}
	ref, err := registry.ParseReference(Tag(rest))
	if err != nil {
		return ref, fmt.Errorf("%s: %w; want oci://HOST/REPOSITORY:TAG", source, err)
	}
	if ref.Reference == "" {
		if version == "" {
			return ref, fmt.Errorf("%s has no tag; add :TAG or @DIGEST", source)
		}
		ref.Reference = Tag(version)
	}
	return ref, nil
}

// Tag returns a version as a tag, in which + is not allowed.
func Tag(version string) string { return strings.ReplaceAll(version, "+", "_") }

// Repository returns an oci:// source without its tag and digest, and "" for any other.
func Repository(source string) string {
	ref, err := Reference(source, "latest")
	if err != nil {
		return ""
	}
	return "oci://" + ref.Registry + "/" + ref.Repository
}

// SameRepository reports whether two sources are in one repository of a registry.
func SameRepository(a, b string) bool { return Repository(a) != "" && Repository(a) == Repository(b) }
