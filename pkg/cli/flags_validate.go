package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func validateFlag(cmd *cobra.Command, mode *string) {
	choiceFlag(cmd, mode, "validate", "", "on: errors fail; strict: the checks' warnings fail too; off: no checks",
		string(lcm.ValidateOn), string(lcm.ValidateStrict), string(lcm.ValidateOff))
	cmd.Flags().StringSlice(skipRuleFlag, nil, "turn off a `RULE` of the checks, such as network (repeatable)")
	complete(cmd, skipRuleFlag, cobra.FixedCompletions(validate.Rules, cobra.ShellCompDirectiveNoFileComp))
}

// skipRuleFlag is read into the client's options, not a command's, so that it holds for every check that the command runs.
const skipRuleFlag = "skip-rule"

func skippedRules(cmd *cobra.Command) ([]string, error) {
	rules, _ := cmd.Flags().GetStringSlice(skipRuleFlag) // a command without checks lacks the flag
	for i, rule := range rules {
		rules[i] = strings.ToLower(strings.TrimSpace(rule))
	}
	if err := validate.CheckRules(rules); err != nil {
		return nil, usageError{err}
	}
	return rules, nil
}
