package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestTransient(t *testing.T) {
	t.Parallel()
	secrets := schema.GroupResource{Resource: "secrets"}
	tests := []struct {
		name string
		err  error
		want bool
	}{
		{"no error", nil, false},
		{"no answer", &url.Error{Op: "Get", Err: io.EOF}, true},
		{"kind not served yet", &meta.NoKindMatchError{}, true},
		{"wrapped conflict", fmt.Errorf("Secret/a: %w", apierrors.NewConflict(secrets, "a", io.EOF)), true},
		{"throttled", apierrors.NewTooManyRequests("slow down", 1), true},
		{"webhook down", apierrors.NewInternalError(errors.New(`failed calling webhook "acme"`)), true},
		{"webhook's refusal", apierrors.NewBadRequest(`admission webhook "acme" denied the request`), false},
		{"the server's own failure", apierrors.NewInternalError(io.EOF), true},
		{"webhook's refusal with a code of 500", apierrors.NewInternalError(errors.New(`admission webhook "a" denied the request`)), false},
		{"forbidden", apierrors.NewForbidden(secrets, "a", io.EOF), false},
		{"not found", apierrors.NewNotFound(secrets, "a"), false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if got := Transient(test.err); got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
		})
	}
}

func TestWait(t *testing.T) {
	t.Parallel()
	busy := apierrors.NewServiceUnavailable("busy")
	tests := []struct {
		name string
		// The check answers with waitingFor and err for this many calls, and then is done.
		calls      int
		waitingFor string
		err        error
		cancelled  bool

		steps, wantErr string
	}{
		{name: "done at once"},
		{name: "a short wait is silent", calls: 2, waitingFor: "pods"},
		{name: "a long wait is reported once", calls: 9, waitingFor: "pods", steps: "Waiting for pods"},
		{name: "timeout", calls: 1000, waitingFor: "pods", steps: "Waiting for pods", wantErr: "timed out waiting for pods"},
		{name: "a transient error is retried", calls: 1, err: busy},
		{name: "another error is not", calls: 1, err: errors.New("broken"), wantErr: "broken"},
		{name: "interrupt", calls: 1, waitingFor: "pods", cancelled: true, wantErr: "interrupted while waiting for pods: context canceled"},
		{name: "no retry after an interrupt", calls: 1, err: busy, cancelled: true, wantErr: "busy"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if test.cancelled {
					cancel()
				}
				calls, steps, gotErr := 0, "", ""
				client := &Client{Notify: &message.Notifier{OnStep: func(text string) { steps += text }}}
				err := client.Wait(ctx, time.Now().Add(time.Minute), func(context.Context) (string, error) {
					calls++
					if calls > test.calls {
						return "", nil
					}
					return test.waitingFor, test.err
				})
				if err != nil {
					gotErr = err.Error()
				} else if calls != test.calls+1 {
					t.Errorf("got %d calls, want %d", calls, test.calls+1)
				}
				if gotErr != test.wantErr || steps != test.steps {
					t.Errorf("got error %q, steps %q; want %q, %q", gotErr, steps, test.wantErr, test.steps)
				}
			})
		})
	}
}
