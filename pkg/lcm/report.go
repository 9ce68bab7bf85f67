package lcm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A Finding is one result of a check.
type Finding struct {
	// Level is "error", "warning" or, for a rule that a bundle waives, "waived".
	Level string `json:"level"`
	Rule  string `json:"rule"`
	// Object is KIND/NAME or a provider's name, and Place is FILE or FILE:LINE.
	Object  string `json:"object,omitempty"`
	Place   string `json:"place,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	// Nearest is the valid name that was probably meant.
	Nearest string `json:"nearest,omitempty"`
	// Cause names the variable or overlay that set the field.
	Cause string `json:"cause,omitempty"`
	// Fix says what satisfies the rule, or why it is waived.
	Fix string `json:"fix,omitempty"`
}

// String returns the finding, without its level, on one line.
func (f Finding) String() string {
	line := strings.Join(slices.DeleteFunc([]string{f.Object, f.Field, f.Message}, isEmpty), ": ")
	if f.Nearest != "" {
		line += fmt.Sprintf("; did you mean %q?", f.Nearest)
	}
	if f.Cause != "" {
		f.Cause = "from " + f.Cause
	}
	if origin := slices.DeleteFunc([]string{f.Place, f.Cause}, isEmpty); len(origin) > 0 {
		line += " (" + strings.Join(origin, ", ") + ")"
	}
	return line
}

func isEmpty(text string) bool { return text == "" }

// A Report is the outcome of a check.
type Report struct {
	Passed   bool      `json:"passed"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
	// Rules names all that a check of a bundle applied.
	Rules []string `json:"rules,omitempty"`
}

// Summary returns the counts, such as "1 error, 2 warnings".
func (r *Report) Summary() string {
	return message.Count(r.Errors, "error") + ", " + message.Count(r.Warnings, "warning")
}

func (op *operation) report(findings []validate.Finding, strict bool) *Report {
	report := &Report{Findings: []Finding{}}
	for _, finding := range findings {
		finding.Message = op.notify.Redact(finding.Message)
		report.Findings = append(report.Findings, Finding(finding))
		switch finding.Level {
		case validate.Error:
			report.Errors++
		case validate.Warning:
			report.Warnings++
		}
	}
	report.Passed = report.Errors == 0 && (!strict || report.Warnings == 0)
	return report
}

// A ValidationError says that a generated manifest did not pass, and holds all findings.
type ValidationError struct {
	Report *Report
}

func (e *ValidationError) Error() string {
	message := "validation failed with " + e.Report.Summary() + ":"
	for _, finding := range e.Report.Findings {
		message += fmt.Sprintf("\n  %s: %s", finding.Level, finding)
	}
	return message
}
