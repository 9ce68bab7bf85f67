package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerList() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the BOM's providers",
		Example: `  lcm provider list --bom oci://registry.example/acme/bom:v3`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			providers, err := client.ListProviders(cmd.Context())
			if err != nil {
				return err
			}
			return showProviders(cmd, output, providers)
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}

// showSucceeded prints the providers for which an operation succeeded. If it failed for others, they go to standard
// error, so that no script takes a partial list for the whole.
func showSucceeded(cmd *cobra.Command, format string, providers []lcm.Provider, err error) error {
	if err == nil {
		return showProviders(cmd, format, providers)
	}
	for _, provider := range providers {
		cmd.PrintErrf("Done: %s %s\n", provider.Name, provider.Version)
	}
	return err
}

func showProviders(cmd *cobra.Command, format string, providers []lcm.Provider) error {
	return show(cmd, format, providers, func(row func(...string)) {
		row("NAME", "TYPE", "VERSION", "SOURCE", "DIGEST")
		for _, provider := range providers {
			row(provider.Name, provider.Type, provider.Version, provider.Source, short(provider.Digest))
		}
	})
}
