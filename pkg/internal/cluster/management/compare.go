package management

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A comparison holds what the comparing of one provider's objects needs to know.
type comparison struct {
	// all holds the objects of the whole plan.
	all []*manifest.Object
	// recorded holds the IDs of the objects that the provider had after the last apply.
	recorded []string
	// sameVersion says that the provider keeps its version.
	sameVersion bool
}

func (c *Cluster) compareAll(ctx context.Context, objects []*manifest.Object, with comparison) ([]Step, error) {
	return syncx.Map(kube.Requests, objects, func(object *manifest.Object) (Step, error) {
		step, err := c.compare(ctx, forApply(object), with.all)
		if err != nil || step.live == nil {
			return step, err
		}
		step.isTakeover = isTakeover(step.live, with.recorded)
		return step, c.findOverwrites(ctx, &step, with)
	})
}

// findOverwrites notes what a step would undo of others' work: as drift in a takeover, and else as conflicts.
func (c *Cluster) findOverwrites(ctx context.Context, step *Step, with comparison) error {
	switch {
	case step.Verb == Keep:
		return nil
	case step.isTakeover:
		step.drift = drift(step.live, step.Object, with.sameVersion)
		return nil
	}
	fields, err := c.ConflictingFields(ctx, step.Object)
	step.conflicts = conflicts(step.live, step.Object, fields)
	return err
}

var immutable = regexp.MustCompile(`immutable|cannot change roleRef|may not change once set`)

// compare asks the server, by a dry run, what applying an object would do.
func (c *Cluster) compare(ctx context.Context, object *manifest.Object, all []*manifest.Object) (step Step, err error) {
	step = Step{Verb: Create, Object: object}
	if !c.Serves(object.GroupVersionKind()) {
		defines := func(crd *manifest.Object) bool {
			return crd.GroupKind() == kinds.CRD && kinds.DefinedBy(crd) == object.GroupKind()
		}
		if !slices.ContainsFunc(all, defines) {
			err = fmt.Errorf("%s: the cluster does not have %s, and no selected provider defines it", object, object.GetAPIVersion())
		}
		return step, err
	}
	// Any other failure would pass an existing object off as a new one, and so hide its drift.
	step.live, err = c.Live(ctx, object)
	if err != nil && !kube.WebhookDown(err) {
		return step, err
	}
	if step.live != nil {
		step.Verb = Update
		if step.live.IsDeleting() {
			return step, fmt.Errorf("%s is being deleted; run again when it is gone", object)
		}
	}
	trial := object
	if step.live != nil && object.GroupKind() == kinds.CRD {
		trial = withStoredVersions(object, step.live)
	}
	step.preview, err = c.Preview(ctx, trial)
	if apierrors.IsNotFound(err) && object.GetNamespace() != "" {
		// Its namespace comes with this plan. The server can still judge its content in another.
		probe := step.Object.Copy()
		probe.SetNamespace("default")
		_, err = c.Preview(ctx, probe)
		if apierrors.IsForbidden(err) {
			err = nil
		}
	}
	switch {
	case err == nil && step.live != nil && kube.Same(step.live, step.preview) && len(droppedStoredVersions(step.live, object)) == 0:
		step.Verb, step.claims = Keep, gainsFields(step.live, step.preview)
	case step.live != nil && apierrors.IsInvalid(err) && immutable.MatchString(err.Error()) && isReplaceable(object):
		step.Verb, err = Replace, nil
	// It needs a role or a webhook that comes with this plan, or that an interrupted one left unready.
	case apierrors.IsNotFound(err), kube.Transient(err) && ctx.Err() == nil:
		err = nil
	}
	return step, err
}

// isReplaceable reports whether an object may be deleted and created again. Volumes, CRDs and custom resources may hold data.
func isReplaceable(object *manifest.Object) bool {
	holdsData := slices.Contains([]string{kinds.CRD.Kind, "PersistentVolumeClaim", "PersistentVolume"}, object.GetKind())
	return kinds.IsBuiltin(object.GroupKind().Group) && !holdsData
}

// spellBothWays puts a Secret's entries under both data and stringData. The server tracks the managers of the two
// apart, so it would miss the conflict with someone who changed an entry under the other name.
func spellBothWays(secret *manifest.Object) {
	plain, _ := secret.Object["stringData"].(map[string]any)
	for key, encoded := range kinds.SecretData(secret) {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if _, isPlain := plain[key]; isPlain {
			secret.Put(encoded, "data", key)
		} else if err == nil && utf8.Valid(decoded) {
			secret.Put(string(decoded), "stringData", key)
		}
	}
}

// forApply drops the fields of a release that only hold the place of what a controller fills in.
// Applying them would undo that controller's work each time.
func forApply(original *manifest.Object) *manifest.Object {
	object := original.Copy()
	delete(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, "metadata", "creationTimestamp")
	if object.GroupKind() == kinds.Secret {
		spellBothWays(object)
	}
	if object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	if annotations := object.GetAnnotations(); annotations[kinds.InjectCA] != "" || annotations[kinds.InjectCA+"-secret"] != "" {
		unstructured.RemoveNestedField(object.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
		for _, webhook := range object.Maps("webhooks") {
			unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
		}
	}
	return object
}
