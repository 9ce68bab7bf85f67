package cli

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// showReport prints a check's findings, and returns an error if it did not pass.
func showReport(cmd *cobra.Command, format string, report *lcm.Report) (err error) {
	if format == "junit" {
		data, marshalErr := xml.MarshalIndent(junit(cmd.CommandPath(), report), "", "  ")
		err = write(cmd, []byte(xml.Header+string(data)+"\n"), marshalErr)
	} else {
		err = show(cmd, format, report, func(row func(...string)) { reportRows(report, cmd.Root().DisplayName(), row) })
	}
	if err == nil && !report.Passed {
		err = fmt.Errorf("failed with %s", report.Summary())
	}
	return err
}

func reportRows(report *lcm.Report, program string, row func(...string)) {
	if len(report.Findings) > 0 {
		row("LEVEL", "RULE", "FINDING")
	}
	const levelAndGaps, narrowest = len("warning") + 4, 20
	width, widestRule := outputWidth(), len("RULE")
	for _, finding := range report.Findings {
		widestRule = max(widestRule, len(finding.Rule))
	}
	if width > 0 {
		width = max(width-levelAndGaps-widestRule, narrowest)
	}
	wrapped := func(level, rule, text string) {
		for line := range strings.SplitSeq(fold(asCalled(text, program), width), "\n") {
			row(level, rule, line)
			level, rule = "", ""
		}
	}
	for _, finding := range report.Findings {
		wrapped(finding.Level, finding.Rule, finding.String())
		if finding.Fix != "" {
			wrapped("", "", "-> "+finding.Fix)
		}
	}
	if report.Passed {
		row("Passed with " + report.Summary() + ".")
	}
}
