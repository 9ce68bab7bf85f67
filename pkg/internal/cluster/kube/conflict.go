package kube

import (
	"context"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// ErrConflict says that a change would overwrite what someone else set, or what other clusters use.
var ErrConflict = errors.New("the change conflicts with what is on the cluster")

// ErrDowngrade says that a change would go back behind a bundle that a cluster or a provider was made with.
var ErrDowngrade = errors.New("a bundle is older than the one in use, or missing")

// ConflictingFields returns the fields that applying an object would take from their managers, as fieldpath prints them.
// The server finds them before admission and validation, so it also answers for an object that it would then refuse.
func (c *Client) ConflictingFields(ctx context.Context, object *manifest.Object) ([]string, error) {
	data, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	_, err = c.patch(ctx, object, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: Manager, DryRun: DryRun.options()})
	if err == nil || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) || WebhookDown(err) {
		return nil, nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return nil, err
	}
	var fields []string
	for _, cause := range status.ErrStatus.Details.Causes {
		fields = append(fields, cause.Field)
	}
	return fields, nil
}
