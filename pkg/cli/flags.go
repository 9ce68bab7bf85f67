package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// choiceFlag adds a flag whose default is its first choice.
func choiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	*value = allowed[0]
	cmd.Flags().VarP(choice{value: value, allowed: allowed}, name, shorthand, usage)
	complete(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// countFlag adds a flag for a number of machines, which stays nil unless it is given.
func countFlag(cmd *cobra.Command, count **int, name, shorthand, usage string) {
	cmd.Flags().FuncP(name, shorthand, usage, func(value string) error {
		number, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("want a whole number, 0 or more")
		}
		*count = new(int(number))
		return nil
	})
}

// onlyWith refuses flags that would do nothing without another one.
func onlyWith(cmd *cobra.Command, missing string, names ...string) error {
	if index := slices.IndexFunc(names, cmd.Flags().Changed); index >= 0 {
		return usagef("--%s goes with %s", names[index], missing)
	}
	return nil
}
