package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	tanzu "github.com/vmware-tanzu/tanzu-plugin-runtime/config"
	"github.com/vmware-tanzu/tanzu-plugin-runtime/config/types"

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
