package diagnose

import (
	"context"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A missing is a reference to an object that does not exist.
type missing struct {
	from *manifest.Object
	to   manifest.Key
	// user is nil for a reference of the contract. Any other may be of something that a provider makes later, or keeps
	// elsewhere, so it counts only if its user is in trouble. That is from itself, or the object whose identity from is.
	user *manifest.Object
}

// credentialField matches the end of a path that names a Secret or an identity without stating its kind.
var credentialField = regexp.MustCompile(`(?i)(secret|credential|identity)\w*(name|ref|\.name)$`)

func bootstrapOf(machine *manifest.Object) manifest.Key {
	return contract.Referent(machine, "spec", "bootstrap", "configRef")
}

// contractReferences returns what an object names in the fields of the contract.
func contractReferences(object *manifest.Object) (keys []manifest.Key) {
	switch object.GroupKind() {
	case kinds.Cluster:
		keys = append(keys, contract.InfrastructureOf(object), contract.ControlPlaneOf(object))
	case kinds.Machine:
		keys = append(keys, bootstrapOf(object))
	case kinds.MachineSet:
		// An emptied set outlives its templates, and a new one has those of its MachineDeployment.
		return nil
	}
	for _, reference := range contract.References(object) {
		keys = append(keys, reference.Key)
	}
	return slices.DeleteFunc(keys, func(key manifest.Key) bool { return key.Name == "" || key.Kind == "" })
}

// followReferences reads what the objects refer to, and what that refers to in turn.
func (g *gatherer) followReferences(ctx context.Context) {
	for i := 0; i < len(g.objects); i++ {
		from := g.objects[i]
		for _, key := range contractReferences(from) {
			if object, isKnown := g.get(ctx, key); isKnown && object == nil {
				g.missing = append(g.missing, missing{from: from, to: key})
			}
		}
	}
	served := g.client.Kinds()
	for _, user := range slices.Clone(g.objects) {
		// A template's references are those of its copies, and core's own are all in the contract.
		if user.GroupKind().Group == kinds.CoreGroup || kinds.IsTemplate(user.GetKind()) {
			continue
		}
		for _, identity := range g.followMentions(ctx, user, user, served) {
			g.followMentions(ctx, identity, user, served)
		}
	}
}

// followMentions returns the objects that a spec names outside the contract.
func (g *gatherer) followMentions(ctx context.Context, from, user *manifest.Object, served []schema.GroupKind) (found []*manifest.Object) {
	for _, mention := range contract.Mentions(from) {
		candidates := g.candidates(mention, served)
		isAbsent := len(candidates) > 0
		for _, key := range candidates {
			object, isKnown := g.get(ctx, key)
			isAbsent = isAbsent && isKnown && object == nil
			if object != nil {
				found = append(found, object)
				break
			}
		}
		if isAbsent {
			to := candidates[0]
			to.Namespace = mention.Namespace
			g.missing = append(g.missing, missing{from: from, to: to, user: user})
		}
	}
	return found
}

// candidates returns the objects that a mention may be of, the likeliest first.
func (g *gatherer) candidates(mention contract.Mention, served []schema.GroupKind) (keys []manifest.Key) {
	isStated := mention.Kind.Kind != ""
	if !isStated && !credentialField.MatchString(mention.Path.String()) || len(validation.IsDNS1123Subdomain(mention.Name)) > 0 {
		return nil
	}
	for _, kind := range served {
		// Of Kubernetes' own kinds, a provider names only these two on the management cluster. Core's are other clusters' or known.
		isData := kind == kinds.Secret || kind == kinds.ConfigMap && isStated
		if !mention.Fits(kind) || kinds.IsBuiltin(kind.Group) && !isData || kind.Group == kinds.CoreGroup {
			continue
		}
		key := manifest.Key{GroupKind: kind, Namespace: mention.Namespace, Name: mention.Name}
		if key.Namespace != "" || g.client.IsClusterScoped(kind) {
			keys = append(keys, key)
			continue
		}
		// An identity without a namespace has its Secret beside its controller.
		for _, controller := range g.controllers {
			key.Namespace = controller.Deployment.GetNamespace()
			keys = append(keys, key)
		}
	}
	return keys
}

// judgeReferences finds what an object names in the fields of the contract, and that does not exist.
func (j *judge) judgeReferences(object *manifest.Object) (found bool) {
	for _, reference := range j.missing {
		if reference.from == object && reference.user == nil {
			// A stream of objects may have the referent a moment later.
			found = j.reportMissing(reference, createdAt(object), j.quick/6)
		}
	}
	return found
}

// judgeMentions finds the same in other fields, for an object that is in trouble.
func (j *judge) judgeMentions(object *manifest.Object, grace time.Duration) (found bool) {
	for _, reference := range j.missing {
		if reference.user == object {
			found = j.reportMissing(reference, createdAt(object), grace)
		}
	}
	return found
}

func (j *judge) reportMissing(reference missing, since time.Time, grace time.Duration) bool {
	name := reference.to.String()
	if namespace := reference.to.Namespace; namespace != "" && namespace != j.cluster().GetNamespace() {
		name += " in the namespace " + namespace
	}
	return j.report(Finding{
		Cause: MissingReference, Object: reference.from, Evidence: "it refers to " + name + ", which does not exist",
		Next: j.createStep(reference.to), Since: since, grace: grace,
	})
}
