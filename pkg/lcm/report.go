package lcm

import "github.com/capi-lcm/lcm/pkg/internal/validate"

// A Finding is one result of a check.
type Finding struct {
	// Level is "error", "warning", "note" or "waived". A note fails nothing, and "waived" is for a rule that the bundle waives.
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
func (f Finding) String() string { return validate.Finding(f).String() }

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
func (r *Report) Summary() string { return r.internal().Summary() }

func (r *Report) internal() *validate.Report {
	report := &validate.Report{Passed: r.Passed, Errors: r.Errors, Warnings: r.Warnings}
	for _, finding := range r.Findings {
		report.Findings = append(report.Findings, validate.Finding(finding))
	}
	return report
}

// publicReport converts the result of a check.
func publicReport(report *validate.Report, err error) (*Report, error) {
	if report == nil {
		return nil, err
	}
	public := &Report{Passed: report.Passed, Errors: report.Errors, Warnings: report.Warnings, Findings: []Finding{}, Rules: report.Rules}
	for _, finding := range report.Findings {
		public.Findings = append(public.Findings, Finding(finding))
	}
	return public, err
}
