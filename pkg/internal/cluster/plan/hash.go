package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// HashTemplates ends the name of each template of machines or of a class in a hash of its content. Cluster API acts on a
// template only under a new name, so this lets any tool that applies the manifest roll a change out.
func HashTemplates(objects []*manifest.Object) {
	templates, users := byKey(objects), map[manifest.Key][]func(name string){}
	var bootstraps, others []*manifest.Object
	// partners holds the infrastructure that is used together with each bootstrap config.
	partners := map[*manifest.Object][]*manifest.Object{}
	for _, owner := range objects {
		for _, ref := range references(owner) {
			template := templates[ref.key]
			if template == nil || !ref.rotates || ref.role == classRole {
				continue
			}
			switch {
			case users[ref.key] != nil:
			case strings.HasSuffix(ref.role, bootstrapRole):
				bootstraps = append(bootstraps, template)
			default:
				others = append(others, template)
			}
			users[ref.key] = append(users[ref.key], func(name string) { ref.name.Set(owner.Object, name) })
			if ref.role == infrastructureRole {
				// A control plane is its own bootstrap config.
				holder := owner
				if config := templates[referenceFor(owner, bootstrapRole).key]; config != nil {
					holder = config
				}
				partners[template] = append(partners[template], holder)
			}
		}
	}
	// Bootstrap configs come last, since renaming the infrastructure may change their content.
	for _, template := range slices.Concat(others, bootstraps) {
		content, _ := json.Marshal(template.Object["spec"]) // it came from YAML
		key := template.Key()
		name := hashedName(key.Name, content)
		template.SetName(name)
		for _, rename := range users[key] {
			rename(name)
		}
		for _, partner := range partners[template] {
			for _, secret := range derivedSecrets(partner, key.Name, objects) {
				secret["name"] = name + strings.TrimPrefix(manifest.New(secret).Text("name"), key.Name)
			}
		}
	}
}

// derivedSecrets returns a config's references to Secrets that are named after a template, and that the manifest lacks.
// A provider makes such a Secret for each template, and deletes it with the template.
func derivedSecrets(config *manifest.Object, template string, objects []*manifest.Object) (found []map[string]any) {
	manifest.Walk(config.Object["spec"], func(path manifest.Path, value any) {
		secret, _ := value.(map[string]any)
		name, _ := secret["name"].(string)
		isSource := len(path) > 1 && path[len(path)-2] == "contentFrom"
		isDerived := isSource && strings.HasPrefix(name, template+"-") && strings.HasSuffix(name, "-json")
		if isDerived && !slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.GetName() == name }) {
			found = append(found, secret)
		}
	})
	return found
}

// LendsSecret reports whether one of some objects reads a Secret that lasts only as long as a template.
func LendsSecret(template string, objects []*manifest.Object) bool {
	return slices.ContainsFunc(objects, func(object *manifest.Object) bool { return len(derivedSecrets(object, template, objects)) > 0 })
}
