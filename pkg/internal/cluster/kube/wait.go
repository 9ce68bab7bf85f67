package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// lastCheck is the time that a check may take although the deadline has passed, so that a timeout can say what was missing.
const lastCheck = 5 * time.Second

// ErrTimedOut says that a wait has reached its deadline.
var ErrTimedOut = errors.New("timed out")

// Wait calls check until it has nothing to wait for, and tells the user whenever that changes. The deadline also
// ends a request that hangs.
func (c *Client) Wait(ctx context.Context, deadline time.Time, check func(context.Context) (waitingFor string, err error)) error {
	said, known := "", ""
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		bounded, cancel := context.WithTimeout(ctx, max(time.Until(deadline), lastCheck))
		waitingFor, err := check(bounded)
		cancel()
		isLate := time.Now().After(deadline)
		switch {
		case !Transient(err) || ctx.Err() != nil:
			known = waitingFor
		case isLate && known != "":
			return fmt.Errorf("%w waiting for %s; the last request failed: %w", ErrTimedOut, known, err)
		case isLate && errors.Is(err, context.DeadlineExceeded):
			return fmt.Errorf("%w waiting for the server, which fails on %w", ErrTimedOut, err)
		case WebhookDown(err):
			waitingFor, err = "a webhook to answer ("+err.Error()+")", nil
		default:
			waitingFor, err = "the server, which fails on "+err.Error(), nil
		}
		if err != nil || waitingFor == "" {
			return err
		}
		if isLate {
			return fmt.Errorf("%w waiting for %s", ErrTimedOut, waitingFor)
		}
		if waitingFor != said && pause > 200*time.Millisecond && c.Notify.Waiting(waitingFor) {
			said = waitingFor
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("interrupted while waiting for %s: %w", waitingFor, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// repeat makes some attempts while an error may pass, and returns the last one's. client-go's retry.OnError
// returns nil for a request whose context has ended.
func repeat(attempts int, mayPass func(error) bool, try func() error) error {
	err := try()
	for attempt := 1; attempt < attempts && err != nil && mayPass(err); attempt++ {
		time.Sleep(time.Duration(attempt*attempt) * 10 * time.Millisecond)
		err = try()
	}
	return err
}

// Transient reports whether an error may pass by itself, as when a webhook is starting or a CRD is new.
func Transient(err error) bool {
	return err != nil && (isUnanswered(err) || isServerFault(err) || meta.IsNoMatchError(err) ||
		apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || WebhookDown(err))
}

func isUnanswered(err error) bool {
	_, failed := errors.AsType[*url.Error](err)
	return failed || errors.Is(err, context.DeadlineExceeded)
}

// isServerFault reports whether the server failed by itself. A webhook may give its refusal a code of 500 too, and
// only the text tells the two apart.
func isServerFault(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.ErrStatus.Code >= http.StatusInternalServerError &&
		!strings.Contains(status.ErrStatus.Message, "denied the request")
}

// WebhookDown reports whether an error says that a webhook did not answer.
func WebhookDown(err error) bool {
	return strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for")
}
