package contract

import (
	"encoding/json"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// HashTemplates ends the name of each template of machines or of a class in a hash of its content. Cluster API acts on a
// template only under a new name, so this lets any tool that applies the manifest roll a change out.
func HashTemplates(objects []*manifest.Object, traits Traits) {
	h := hasher{
		objects: manifest.NewIndex(objects), traits: traits, names: map[manifest.Key]string{}, followed: map[*manifest.Object]bool{},
	}
	// All infrastructure comes first, since its new names may change the content of bootstrap configs.
	for _, bootstraps := range []bool{false, true} {
		for _, owner := range objects {
			for _, ref := range References(owner) {
				if ref.Role != ClassRole && strings.HasSuffix(ref.Role, BootstrapRole) == bootstraps {
					h.follow(owner, ref)
				}
			}
		}
	}
	h.traits.DropGenerated(objects)
}

// A hasher knows each object by the key that it had at first.
type hasher struct {
	objects  manifest.Index
	traits   Traits
	names    map[manifest.Key]string
	followed map[*manifest.Object]bool
}

// follow hashes what a reference names, after the templates that this names in turn, and renames it in the owner.
func (h hasher) follow(owner *manifest.Object, ref Reference) {
	target := h.objects[ref.Key]
	if target == nil {
		return
	}
	if !h.followed[target] {
		h.followed[target] = true
		for _, nested := range Nested(target, h.objects) {
			h.follow(target, nested)
		}
	}
	if !ref.Rotates {
		return
	}
	if h.names[ref.Key] == "" {
		content, _ := json.Marshal(target.Object["spec"]) // it came from YAML
		h.names[ref.Key] = HashedName(ref.Key.Name, content)
		target.SetName(h.names[ref.Key])
	}
	ref.NamePath.Set(owner.Object, h.names[ref.Key])
	if ref.Role != InfrastructureRole {
		return
	}
	// A control plane is its own bootstrap config.
	config := owner
	if named := h.objects[ReferenceFor(owner, BootstrapRole).Key]; named != nil {
		config = named
	}
	for _, secret := range h.traits.DerivedSecrets(config, ref.Key, h.objects) {
		secret.Path.Set(config.Object, h.names[ref.Key]+strings.TrimPrefix(secret.Name, ref.Key.Name))
	}
}
