package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Mode says which findings fail an operation. The empty one is On.
type Mode string

// The modes.
const (
	On     Mode = "on"
	Strict Mode = "strict"
	Off    Mode = "off"
)

// Check refuses an unknown mode.
func (m Mode) Check() error {
	if m != "" && m != On && m != Strict && m != Off {
		return fmt.Errorf("validation %q is none of on, strict and off", m)
	}
	return nil
}

// CheckRules refuses an unknown rule.
func CheckRules(rules []string) error {
	for _, rule := range rules {
		if !slices.Contains(Rules, rule) {
			return fmt.Errorf("unknown rule %q (rules: %s)%s", rule, strings.Join(Rules, ", "), message.DidYouMean(rule, Rules))
		}
	}
	return nil
}

// A Report is the verdict on some findings.
type Report struct {
	Passed           bool
	Errors, Warnings int
	Findings         []Finding
	// Rules names all that a check of a bundle applied.
	Rules []string
}

// NewReport counts findings, and takes secrets out of them.
func NewReport(findings []Finding, mode Mode, notifier *message.Notifier) *Report {
	report := &Report{}
	for _, finding := range findings {
		// A field's path can hold a flag's name as it was typed, value and all.
		finding.Field, finding.Fix = notifier.Redact(finding.Field), notifier.Redact(finding.Fix)
		finding.Message = notifier.Redact(finding.Message)
		report.Findings = append(report.Findings, finding)
		switch finding.Level {
		case Error:
			report.Errors++
		case Warning:
			report.Warnings++
		}
	}
	report.Passed = report.Errors == 0 && (mode != Strict || report.Warnings == 0)
	return report
}

// Summary returns the counts, such as "1 error, 2 warnings".
func (r *Report) Summary() string {
	return message.Count(r.Errors, "error") + ", " + message.Count(r.Warnings, "warning")
}

// Enforce returns a *FailedError for a report that did not pass, and else passes its warnings on.
func (r *Report) Enforce(notifier *message.Notifier) error {
	if !r.Passed {
		return &FailedError{Report: r}
	}
	for _, finding := range r.Findings {
		if finding.Level == Note {
			notifier.Warnf("%s%s", message.NotePrefix, finding.inText())
		} else {
			notifier.Warnf("%s", finding.inText())
		}
	}
	return nil
}

// A FailedError says that a generated manifest did not pass.
type FailedError struct {
	Report *Report
}

func (e *FailedError) Error() string {
	var out strings.Builder
	out.WriteString("validation failed with " + e.Report.Summary() + ":")
	for _, finding := range e.Report.Findings {
		fmt.Fprintf(&out, "\n  %s: %s", finding.Level, finding.inText())
	}
	return out.String()
}
