package kube

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestWaitTellsACauseThatCameTooEarlyForALine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said []string
		client := &Client{Notify: &message.Notifier{OnStep: func(text string) { said = append(said, text) }}}
		start := time.Now()
		err := client.Wait(t.Context(), start.Add(time.Hour), func(context.Context) (string, error) {
			if time.Since(start) < 10*time.Second {
				return "a machine (starting)", nil
			}
			return "a machine (failed)", nil
		})
		if err == nil || !slices.Equal(said, []string{"Waiting for a machine (starting)", "Waiting for a machine (failed)"}) {
			t.Errorf("got %v, after %q", err, said)
		}
	})
}
