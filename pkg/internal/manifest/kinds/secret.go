package kinds

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// IsSecretEntry reports whether a field of an object of some kind is one of a Secret's entries.
func IsSecretEntry(kind schema.GroupKind, path manifest.Path) bool {
	return kind == Secret && len(path) == 2 && path[0] != "metadata"
}

// SecretData returns a Secret's entries as the server stores them: all in base64.
func SecretData(secret *manifest.Object) map[string]string {
	entries := map[string]string{}
	encoded, _ := secret.Object["data"].(map[string]any)
	for key := range encoded {
		entries[key] = secret.Text("data", key)
	}
	plain, _ := secret.Object["stringData"].(map[string]any)
	for key := range plain {
		entries[key] = base64.StdEncoding.EncodeToString([]byte(secret.Text("stringData", key)))
	}
	return entries
}

// SecretTexts returns a Secret's entries as its users read them. Validation reports one that is not base64.
func SecretTexts(secret *manifest.Object) map[string]string {
	entries := map[string]string{}
	encoded, _ := secret.Object["data"].(map[string]any)
	for key := range encoded {
		decoded, _ := base64.StdEncoding.DecodeString(secret.Text("data", key))
		entries[key] = string(decoded)
	}
	plain, _ := secret.Object["stringData"].(map[string]any)
	for key := range plain {
		entries[key] = secret.Text("stringData", key)
	}
	return entries
}
