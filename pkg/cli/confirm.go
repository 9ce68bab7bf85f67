package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// yesFlag adds -y, and returns a Confirm that asks unless -y is given. Without a terminal it shows the question and declines.
func (a *app) yesFlag(cmd *cobra.Command) lcm.Confirm {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
	return func(question string) bool {
		if *yes {
			return true
		}
		if !hasTerminal() {
			a.console.print(question + " There is no terminal to ask on.")
			return false
		}
		a.console.clear()
		fmt.Fprint(a.console.out, message.Printable(question)+" [y/N] ")
		answers := make(chan string, 1)
		go func() {
			line, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			if err != nil {
				// The user pressed no Enter, so the question's line is still open.
				fmt.Fprintln(a.console.out)
			}
			answers <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case answer := <-answers:
			return answer == "y" || answer == "yes"
		case <-cmd.Context().Done():
			return false
		}
	}
}

// hasTerminal reports whether someone can answer. A pipe may be a loop's list or a file of values, so it is never read for that.
func hasTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// ifAttended returns confirm, or nil if there is neither a terminal nor -y. That is for the commands that then go ahead
// with the impact of their own arguments.
func ifAttended(cmd *cobra.Command, confirm lcm.Confirm) lcm.Confirm {
	if yes, _ := cmd.Flags().GetBool("yes"); yes || hasTerminal() {
		return confirm
	}
	return nil
}
