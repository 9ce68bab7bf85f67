package contract

import (
	"strings"

	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// hashLength is that of the hash in a new name. Clusters with a record of version 1 have names with minHashLength digits.
const hashLength, minHashLength = 8, 6

// HashedName returns the name of a template's successor.
func HashedName(name string, content []byte) string {
	return stem(name) + "-" + digest.FromBytes(content).Encoded()[:hashLength]
}

// stem leaves room for a hash in a name that may become a label's value.
func stem(name string) string {
	return strings.TrimRight(name[:min(len(name), validation.LabelValueMaxLength-hashLength-1)], "-.")
}

// IsNamedAfter reports whether a name is that of a template of the manifest, or of a successor that lcm made for it.
func IsNamedAfter(name, origin string) bool {
	hash, isSuccessor := strings.CutPrefix(name, stem(origin)+"-")
	return name == origin || isSuccessor && isHash(hash)
}

func isHash(text string) bool {
	return len(text) >= minHashLength && strings.Trim(text, "0123456789abcdef") == ""
}

// hashedNameLabel marks an object whose name ends in a hash of its content.
const hashedNameLabel = "lcm." + kinds.CoreGroup + "/hashed-name"

// HasHashedName reports whether an object, such as the Secret of a config's files, gets a successor as a template does.
func HasHashedName(object *manifest.Object) bool {
	return object.GetLabels()[hashedNameLabel] == "true"
}
