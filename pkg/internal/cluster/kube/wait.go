package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Wait calls check until it has nothing to wait for, and tells the user whenever that changes.
func (c *Client) Wait(ctx context.Context, deadline time.Time, check func() (waitingFor string, err error)) error {
	said := ""
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		waitingFor, err := check()
		if Transient(err) && ctx.Err() == nil {
			waitingFor, err = "the server to accept "+err.Error(), nil
		}
		if err != nil || waitingFor == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("timed out waiting for %s", waitingFor)
		}
		if waitingFor != said && pause > 200*time.Millisecond {
			c.Notify.Stepf("Waiting for %s", waitingFor)
			said = waitingFor
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("interrupted while waiting for %s: %w", waitingFor, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// Transient reports whether an error may pass by itself, as when a webhook is starting or a CRD is new.
func Transient(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	return err != nil && (unanswered || meta.IsNoMatchError(err) || apierrors.IsConflict(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsTooManyRequests(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || WebhookDown(err))
}

// WebhookDown reports whether an error says that a webhook did not answer.
func WebhookDown(err error) bool {
	return strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for")
}

// A Condition is one of an object's status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
}

// Conditions returns an object's conditions.
func Conditions(object *manifest.Object) []Condition {
	var conditions []Condition
	for _, fields := range object.Maps("status", "conditions") {
		item := manifest.New(fields)
		conditions = append(conditions, Condition{Type: item.Text("type"), Status: item.Text("status"), Reason: item.Text("reason"), Message: item.Text("message")})
	}
	return conditions
}

// Find returns the first of some conditions that an object has, or an empty one.
func Find(object *manifest.Object, types ...string) Condition {
	for _, wanted := range types {
		for _, condition := range Conditions(object) {
			if condition.Type == wanted {
				return condition
			}
		}
	}
	return Condition{}
}

// Why returns a condition's explanation in brackets, on one line, or "".
func (c Condition) Why() string {
	if why := cmp.Or(c.Message, c.Reason); why != "" {
		// A summary of other conditions is a list with a star before each.
		items := strings.TrimPrefix(strings.Join(strings.Fields(why), " "), "* ")
		return " (" + strings.NewReplacer(": * ", ": ", " * ", "; ").Replace(items) + ")"
	}
	return ""
}

// Number returns the integer at the first of some paths that has one.
func Number(object *manifest.Object, paths ...string) (int64, bool) {
	for _, path := range paths {
		if number, ok := manifest.Path(strings.Split(path, ".")).In(object.Object).(int64); ok {
			return number, true
		}
	}
	return 0, false
}

// Stale reports whether an object's controller has yet to see its latest spec.
func Stale(object *manifest.Object) bool {
	observed, ok := Number(object, "status.observedGeneration")
	return ok && observed < object.GetGeneration()
}
