package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// yesFlag adds -y, and returns a Confirm that asks on standard input unless -y is given.
func (a *app) yesFlag(cmd *cobra.Command) lcm.Confirm {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
	return func(question string) bool {
		if *yes {
			return true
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
