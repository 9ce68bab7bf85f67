package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// showReport prints a check's findings, and returns an error if it did not pass.
func showReport(cmd *cobra.Command, format string, report *lcm.Report) error {
	err := show(cmd, format, report, func(row func(...string)) {
		if len(report.Findings) > 0 {
			row("LEVEL", "RULE", "FINDING")
		}
		for _, finding := range report.Findings {
			row(finding.Level, finding.Rule, finding.String())
		}
		if report.Passed {
			row("Passed with " + report.Summary() + ".")
		}
	})
	if err == nil && !report.Passed {
		err = fmt.Errorf("failed with %s", report.Summary())
	}
	return err
}
