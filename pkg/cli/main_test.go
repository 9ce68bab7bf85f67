package cli

import (
	"errors"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func TestErrorText(t *testing.T) {
	const declined = "not confirmed, so nothing was changed"
	fromAPI := &lcm.Error{Err: errors.New("no plan"), Hints: []lcm.Hint{{CommandLine: "pass --plan", API: "set Plan"}}}
	for _, c := range []struct {
		err  error
		want string
	}{
		{errors.New("plain"), "plain"},
		{fromAPI, "no plan; pass --plan"},
		{errors.Join(errors.Join(fromAPI), errors.New("broken pipe")), "no plan; pass --plan\nbroken pipe"},
		{lcm.ErrDeclined, declined + "; answer y on a terminal, or pass --yes"},
		{errors.Join(lcm.ErrDeclined, nil), declined + "; answer y on a terminal, or pass --yes"},
		{errors.New("a template says: " + declined), "a template says: " + declined},
	} {
		if got := errorText(c.err); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
