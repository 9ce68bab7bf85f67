package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) managementDelete() *cobra.Command {
	var options lcm.DeleteProvidersOptions
	cmd := &cobra.Command{
		Use:   "delete [PROVIDER...]",
		Short: "Remove providers from the management cluster",
		Long: `Remove the controllers, webhooks and roles of providers that no cluster uses.
CRDs and namespaces stay unless you include them.`,
		Example: `  lcm management-cluster delete gcp
  lcm management-cluster delete -i gcp --include-crd --include-namespace`,
		ValidArgsFunction: a.completeProviders(""),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Names = append(options.Names, args...)
			if len(options.Names) == 0 {
				return usagef("name the providers to delete")
			}
			return client.DeleteProviders(cmd.Context(), options)
		}),
	}
	for _, flag := range providerFlags {
		cmd.Flags().FuncP(flag.name, flag.shorthand, flag.name+" provider, by `NAME` (repeatable)", func(value string) error {
			for name := range strings.SplitSeq(value, ",") {
				options.Names = append(options.Names, flag.name+"-"+strings.TrimPrefix(name, flag.name+"-"))
			}
			return nil
		})
	}
	targetFlags(cmd, &options.Target)
	cmd.Flags().BoolVar(&options.IncludeCRDs, "include-crd", false, "also delete the CRDs, and all their objects")
	cmd.Flags().BoolVar(&options.IncludeNamespace, "include-namespace", false, "also delete the namespace, and all in it")
	options.Confirm = a.yesFlag(cmd)
	return cmd
}
