package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func waitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "wait until every machine is new and ready, and the old ones are gone")
}

func stateFlag(cmd *cobra.Command, state *string) {
	choiceFlag(cmd, state, "wait-for", "", "the state to wait for; available needs a CNI",
		string(lcm.Initialized), string(lcm.Provisioned), string(lcm.Available), string(lcm.UpToDate))
}

// clusterTimeout is the default --timeout of the commands that wait for a workload cluster.
const clusterTimeout = 30 * time.Minute

func timeoutFlag(cmd *cobra.Command, timeout *time.Duration, fallback time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", fallback, "how long to wait")
}
