package cli

import (
	"bufio"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	tanzu "github.com/vmware-tanzu/tanzu-plugin-runtime/config"
	"github.com/vmware-tanzu/tanzu-plugin-runtime/config/types"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// targetFlags adds the flags that choose the management cluster. Under the tanzu CLI the default is
// its active Kubernetes context.
func targetFlags(cmd *cobra.Command, target *lcm.Target) {
	cmd.Flags().StringVar(&target.Kubeconfig, "kubeconfig", "", "kubeconfig `FILE` of the management cluster (default: as kubectl)")
	cmd.Flags().StringVar(&target.Context, "context", "", "the kubeconfig's `CONTEXT` to use")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if !underTanzu() || *target != (lcm.Target{}) {
			return nil
		}
		*target, err = tanzuTarget()
		if err != nil {
			return failure{fmt.Errorf("cannot read the tanzu CLI's context: %w; mend it, or pass --kubeconfig or --context", err)}
		}
		return nil
	}
}

// tanzuTarget returns the active Kubernetes context, or an empty target if none is active.
func tanzuTarget() (lcm.Target, error) {
	config, err := tanzu.GetClientConfig()
	if err != nil {
		return lcm.Target{}, err
	}
	name := config.CurrentContext[types.ContextTypeK8s]
	if name == "" {
		return lcm.Target{}, nil
	}
	active, err := tanzu.GetContext(name)
	if err != nil {
		return lcm.Target{}, err
	}
	if active.ClusterOpts == nil || active.ClusterOpts.Path+active.ClusterOpts.Context == "" {
		return lcm.Target{}, fmt.Errorf("%s names no cluster", name)
	}
	return lcm.Target{Kubeconfig: active.ClusterOpts.Path, Context: active.ClusterOpts.Context}, nil
}

// refFlags makes cmd a command on one live cluster.
func refFlags(cmd *cobra.Command, ref *lcm.ClusterRef) {
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), cobra.NoFileCompletions
	cmd.Flags().SetNormalizeFunc(aliasFlags)
	namespaceFlag(cmd, &ref.Namespace)
	targetFlags(cmd, &ref.Target)
}

// liveNamespaceUsage replaces the help of clusterFlags' --namespace in a command that contacts a cluster.
const liveNamespaceUsage = "`NAMESPACE` of the cluster (also --target-namespace; default: the context's)"

func namespaceFlag(cmd *cobra.Command, namespace *string) {
	cmd.Flags().StringVarP(namespace, "namespace", "n", "", "`NAMESPACE` of the cluster (default: the context's)")
}

func waitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "wait until every machine is new and ready, and the old ones are gone")
}

// clusterTimeout is the default --timeout of the commands that wait for a workload cluster.
const clusterTimeout = 30 * time.Minute

func timeoutFlag(cmd *cobra.Command, timeout *time.Duration, fallback time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", fallback, "how long to wait")
}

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

func stateFlag(cmd *cobra.Command, state *string) {
	choiceFlag(cmd, state, "wait-for", "", "the state to wait for; available needs a CNI",
		string(lcm.Initialized), string(lcm.Provisioned), string(lcm.Available), string(lcm.UpToDate))
}
