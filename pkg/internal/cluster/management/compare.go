package management

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

func (c *Cluster) compareAll(ctx context.Context, objects, all []*manifest.Object) ([]Step, error) {
	return syncx.Map(kube.Requests, objects, func(object *manifest.Object) (Step, error) { return c.compare(ctx, object, all) })
}

var immutable = regexp.MustCompile(`immutable|cannot change roleRef|may not change once set`)

// compare asks the server, by a dry run, what applying an object would do.
func (c *Cluster) compare(ctx context.Context, object *manifest.Object, all []*manifest.Object) (step Step, err error) {
	step = Step{Verb: Create, Object: forApply(object)}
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
	result, err := c.Apply(ctx, step.Object, kube.DryRun)
	if apierrors.IsNotFound(err) && object.GetNamespace() != "" {
		// Its namespace comes with this plan. The server can still judge its content in another.
		probe := step.Object.Copy()
		probe.SetNamespace("default")
		_, err = c.Apply(ctx, probe, kube.DryRun)
		if apierrors.IsForbidden(err) {
			err = nil
		}
	}
	switch {
	case err == nil && step.live != nil && kube.Same(step.live, result):
		step.Verb = Keep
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

// forApply drops the fields of a release that only hold the place of what a controller fills in.
// Applying them would undo that controller's work each time.
func forApply(original *manifest.Object) *manifest.Object {
	object := original.Copy()
	delete(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, "metadata", "creationTimestamp")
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
