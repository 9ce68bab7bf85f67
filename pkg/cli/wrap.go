package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
)

// column matches the start of a line up to where its last column begins, as that of a flag's description does.
var column = regexp.MustCompile(`^ +\S.*?  +|^ *(-> )?`)

// fold breaks each line that is longer than width at the ends of words, and indents the rest of it. A width of 0 breaks none.
func fold(text string, width int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if width == 0 || len(line) <= width {
			continue
		}
		head := column.FindString(line)
		rest, indent := line[len(head):], len(head)
		// A column that leaves too little room starts on the next line.
		if indent > width/2 {
			indent = 8
			head = strings.TrimRight(head, " ") + "\n" + strings.Repeat(" ", indent)
		}
		lines[i] = head + strings.ReplaceAll(wordwrap.WrapString(rest, uint(width-indent)), "\n", "\n"+strings.Repeat(" ", indent))
	}
	return strings.Join(lines, "\n")
}

var brokenSentence = regexp.MustCompile(`(\S)\n(\S)`)

// wrapHelp fits the help to the terminal. Examples stay whole, so that they can be copied.
func wrapHelp(root *cobra.Command) {
	plain := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		width, out := outputWidth(), cmd.OutOrStdout()
		if width > 0 {
			cmd.Long = brokenSentence.ReplaceAllString(cmd.Long, "$1 $2")
		}
		var help strings.Builder
		cmd.SetOut(&help)
		plain(cmd, args)
		cmd.SetOut(out)
		before, after, hasExample := help.String(), "", false
		if cmd.Example != "" {
			before, after, hasExample = strings.Cut(before, cmd.Example)
		}
		fmt.Fprint(out, fold(before, width))
		if hasExample {
			fmt.Fprint(out, cmd.Example, fold(after, width))
		}
	})
}
