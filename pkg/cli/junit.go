package cli

import (
	"encoding/xml"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit makes a test case of each rule.
func junit(name string, report *lcm.Report) junitSuites {
	suite := junitSuite{Name: name, Tests: len(report.Rules)}
	// A report without errors fails only where warnings count.
	strict := !report.Passed && report.Errors == 0
	for _, rule := range report.Rules {
		test := junitCase{Name: rule, Class: name}
		for _, finding := range report.Findings {
			if finding.Rule != rule {
				continue
			}
			line := fmt.Sprintf("%s: %s -> %s\n", finding.Level, finding, finding.Fix)
			fails := finding.Level == "error" || strict && finding.Level == "warning"
			switch {
			case !fails:
				test.Output += line
			case test.Failure == nil:
				test.Failure = &junitFailure{Message: finding.String(), Text: line}
				suite.Failures++
			default:
				test.Failure.Text += line
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	return junitSuites{Suite: suite}
}
