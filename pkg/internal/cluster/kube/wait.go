package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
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
