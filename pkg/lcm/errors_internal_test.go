package lcm

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func TestSentinelsStayBare(t *testing.T) {
	for _, sentinel := range []error{nil, ErrDeclined, ErrNoClusterName, ErrConflict, ErrNotCached, ErrBadSignature} {
		if got := publicError(sentinel, new(message.Notifier)); got != sentinel { //nolint:errorlint // == is what is promised
			t.Errorf("%v became %#v", sentinel, got)
		}
	}
}

func TestNoPartOfAnErrorHoldsASecret(t *testing.T) {
	notifier := new(message.Notifier)
	notifier.Hide("hunter22")
	bad := values.Bad("PASSWORD", values.SetFlag, errors.New("PASSWORD is hunter22"))
	err := publicError(message.WithHint(bad, message.Hint{CommandLine: "drop hunter22", API: "drop hunter22"}), notifier)
	public, _ := errors.AsType[*Error](err)
	typed, _ := errors.AsType[*BadValueError](err)
	if shown := fmt.Sprint(err, public.Err, public.Hints, *typed); strings.Contains(shown, "hunter22") || len(public.Hints) != 2 {
		t.Errorf("got %s", shown)
	}
}
