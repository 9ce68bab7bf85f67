package validate

import (
	"errors"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestEnforce(t *testing.T) {
	t.Parallel()
	warning := Finding{Level: Warning, Object: "Widget/a", Message: "odd"}
	tests := []struct {
		name            string
		mode            Mode
		findings        []Finding
		warned, wantErr string
	}{
		{name: "no findings", mode: Strict},
		{name: "a warning passes", mode: On, findings: []Finding{warning}, warned: "Widget/a: odd"},
		{name: "a warning fails in strict mode", mode: Strict, findings: []Finding{warning},
			wantErr: "validation failed with 0 errors, 1 warning:\n  warning: Widget/a: odd"},
		{name: "an error names its origin",
			findings: []Finding{{Level: Error, Field: "spec.x", Message: "bad", Nearest: "y", Place: "a.yaml:3", Cause: "variable X"}},
			wantErr:  "validation failed with 1 error, 0 warnings:\n  error: spec.x: bad; did you mean \"y\"? (a.yaml:3, from variable X)"},
		{name: "a secret is hidden", findings: []Finding{{Level: Error, Message: "bad correct-horse"}},
			wantErr: "validation failed with 1 error, 0 warnings:\n  error: bad (hidden)"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			warned, gotErr := "", ""
			notifier := &message.Notifier{OnWarning: func(text string) { warned += text }}
			notifier.Hide("correct-horse")
			err := NewReport(test.findings, test.mode, notifier).Enforce(notifier)
			if failed, ok := errors.AsType[*FailedError](err); ok {
				gotErr = failed.Error()
			} else if err != nil {
				t.Fatalf("got %v, which is not a *FailedError", err)
			}
			if gotErr != test.wantErr || warned != test.warned {
				t.Errorf("got error %q, warning %q; want %q, %q", gotErr, warned, test.wantErr, test.warned)
			}
		})
	}
}
