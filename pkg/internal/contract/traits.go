package contract

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Traits say, by kind, what a provider does beyond the contract. They come from its bundle.
type Traits map[string]bundle.Traits

// CloudConfig returns what the machines of an infrastructure object cannot take.
func (t Traits) CloudConfig(infrastructure *manifest.Object) bundle.CloudConfig {
	limits := t[infrastructure.GetKind()].CloudConfig
	if limits == nil || limits.Unless != "" && manifest.Path(strings.Split(limits.Unless, ".")).In(infrastructure.Object) != nil {
		return bundle.CloudConfig{}
	}
	return *limits
}

// IsDerived reports whether a provider makes a Secret of some name for a template, and deletes it with the template.
// For a kind of which no bundle says so, that holds for the names that end in -json.
func (t Traits) IsDerived(secret string, template manifest.Key) bool {
	suffix, hasName := strings.CutPrefix(secret, template.Name)
	if stated := t[template.Kind].DerivedSecrets; stated != nil {
		return hasName && slices.Contains(stated, suffix)
	}
	// After a hash, the Secret is a successor's.
	word, _, _ := strings.Cut(strings.TrimPrefix(suffix, "-"), "-")
	return hasName && strings.HasPrefix(suffix, "-") && strings.HasSuffix(suffix, "-json") && !isHash(word)
}

// DerivedSecrets returns where a bootstrap config or a control plane names a template's derived Secrets. A Secret
// that is among the objects is the manifest's own.
func (t Traits) DerivedSecrets(config *manifest.Object, template manifest.Key, objects manifest.Index) (found []Mention) {
	for _, mention := range Mentions(config) {
		key := manifest.Key{GroupKind: kinds.Secret, Namespace: template.Namespace, Name: mention.Name}
		if t.IsDerived(mention.Name, template) && mention.Names(key) && objects[key] == nil {
			found = append(found, mention)
		}
	}
	return found
}

// DropGenerated takes out each empty field that a webhook fills. A tool that applies the manifest again would
// otherwise send the empty value, get another one filled in, and be refused for changing the field.
func (t Traits) DropGenerated(objects []*manifest.Object) {
	for _, object := range objects {
		for _, path := range t[object.GetKind()].GeneratedFields {
			if at(object, path) == "" {
				unstructured.RemoveNestedField(object.Object, strings.Split(path, ".")...)
			}
		}
	}
}
