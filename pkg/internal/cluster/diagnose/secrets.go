package diagnose

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

var (
	// bootstrapToken matches one of kubeadm's, which errors quote without any name.
	bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	// nodeData matches the names of fields whose text goes onto a node as it is. Any of it can be a secret.
	nodeData  = regexp.MustCompile(`(?i)^(contents?|inline|additionalConfig|data)$|(user|custom|vendor)_?data$|^certificateKey$`)
	plainWord = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)
	// unescape turns a text that a log has quoted back into one in which secrets have their usual look.
	unescape = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\n`, "\n")
)

// learnSecrets reads the values that a provider's error may quote: those of the record, of the cluster's Secrets and of the specs.
func (g *gatherer) learnSecrets(ctx context.Context) {
	cluster := g.cluster()
	for _, object := range g.list(ctx, kinds.Secret, cluster.GetNamespace(), g.selector()) {
		g.add(object)
	}
	record := manifest.Key{GroupKind: kinds.Secret, Namespace: cluster.GetNamespace(), Name: state.SecretName(cluster.GetName())}
	head, _ := g.get(ctx, record)
	if head != nil {
		g.learnRecord(ctx, head)
	}
	for _, object := range g.known {
		if object != nil && object != head {
			g.hideSecret(object)
		}
	}
	g.hideAddonSecrets()
	validate.HideSecrets(g.objects, g.secrets)
}

// hideAddonSecrets learns the Secrets that sets apply, which the server's refusal may quote.
func (f *Facts) hideAddonSecrets() {
	for _, set := range f.objects {
		if set.GroupKind() == kinds.ClusterResourceSet {
			for _, text := range addon.SecretsIn(set, f.known) {
				f.hide(text)
			}
		}
	}
}

func (g *gatherer) learnRecord(ctx context.Context, head *manifest.Object) {
	if head.GetLabels()[state.UnfinishedLabel] == "true" {
		g.unfinished = head
	}
	store := state.Store{Client: g.client, Namespace: head.GetNamespace(), Cluster: g.cluster().GetName()}
	record, err := store.Load(ctx)
	if errors.Is(err, state.ErrDamaged) || errors.Is(err, state.ErrOvertaken) {
		g.skip("lcm's record (it is damaged, or is being written)")
		return
	}
	if !g.check("lcm's record", err) || record == nil {
		return
	}
	// Old machines and old logs have the secrets of earlier revisions.
	revisions, err := record.Revisions()
	if err != nil {
		g.skip("the history in lcm's record (it is damaged)")
	}
	for _, revision := range revisions {
		revision.Hide(g.secrets)
		for _, object := range revision.Objects() {
			g.hideSecret(object)
		}
	}
}

// hideSecret learns the entries of an object that is a Secret, and the secrets within them.
func (f *Facts) hideSecret(object *manifest.Object) {
	if object.GroupKind() != kinds.Secret {
		return
	}
	for _, data := range kinds.SecretTexts(object) {
		f.hide(data)
	}
}

func (f *Facts) hide(data string) {
	for _, text := range append(secret.In(data), data) {
		if text != f.cluster().GetName() && text != f.cluster().GetNamespace() && !secret.IsEmptyOrSwitch(text) {
			f.secrets.Hide(text)
		}
	}
}

// redact returns a text without the known secrets, and without what looks like one.
func (f *Facts) redact(text string) string {
	text = f.secrets.Redact(text)
	for _, found := range append(secret.In(text), secret.In(unescape.Replace(text))...) {
		if secret.HoldsPrivateKey(found) || strings.Contains(found, "\n") {
			return message.Hidden
		}
		// In "cannot get token: connection refused", what follows the name is the next error.
		isProse := plainWord.MatchString(found) && strings.Contains(text, ": "+found+" ")
		// A log names a Secret as in Secret="team/demo-1".
		isName := strings.HasPrefix(found, f.cluster().GetNamespace()+"/")
		if found != "" && !isProse && !isName && !strings.HasPrefix(found, message.Hidden) {
			text = strings.ReplaceAll(text, found, message.Hidden)
		}
	}
	return bootstrapToken.ReplaceAllString(text, message.Hidden)
}

// mask returns a copy of an object without secrets, node files and managed fields.
func (f *Facts) mask(object *manifest.Object) (*manifest.Object, error) {
	object = object.Copy()
	object.SetManagedFields(nil)
	manifest.Walk(object.Object, func(path manifest.Path, value any) {
		text, isText := value.(string)
		switch {
		case !isText:
		case nodeData.MatchString(path[len(path)-1]):
			path.Set(object.Object, message.Hidden)
		case path[len(path)-1] == "message", path[len(path)-1] == "failureMessage":
			// A diff would hide all of a message for one secret in it.
			path.Set(object.Object, f.redact(text))
		default:
			path.Set(object.Object, bootstrapToken.ReplaceAllString(text, message.Hidden))
		}
	})
	masked := manifest.New(map[string]any{})
	return masked, json.Unmarshal(diff.NewField(object, "", nil, object.Object, f.secrets).To, masked)
}
