package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// providerFlags has a flag for each type of provider that can be selected.
var providerFlags = []struct{ name, shorthand, note string }{
	{"infrastructure", "i", ""},
	{"bootstrap", "b", "; - leaves kubeadm out"},
	{"control-plane", "c", "; - leaves kubeadm out"},
	{"ipam", "", ""},
	{"addon", "", ""},
	{"runtime-extension", "", ""},
}

// selectionFlags select the providers of a management cluster.
type selectionFlags struct {
	inputFlags
	selection  lcm.ManagementOptions
	validation string
}

func (f *selectionFlags) add(a *app, cmd *cobra.Command) {
	addProviderFlags(a, cmd, &f.selection, "")
	validateFlag(cmd, &f.validation)
	f.inputFlags.add(cmd)
	a.completeKeys(cmd, func(ctx context.Context, client *lcm.Client) ([]lcm.Variable, error) {
		options, _ := f.options() // the key that is being typed has no value yet
		options.Values = withoutStdin(options.Values)
		return client.ManagementVariables(ctx, options)
	})
}

// addProviderFlags adds the flag of each type but one. A shorthand that the command has already stays what it is.
func addProviderFlags(a *app, cmd *cobra.Command, s *lcm.ManagementOptions, except string) {
	// These are in the order of providerFlags.
	targets := []*[]string{&s.Infrastructure, &s.Bootstrap, &s.ControlPlane, &s.IPAM, &s.Addon, &s.RuntimeExtension}
	for i, flag := range providerFlags {
		if flag.name == except {
			continue
		}
		if cmd.Flags().ShorthandLookup(flag.shorthand) != nil {
			flag.shorthand = ""
		}
		usage := fmt.Sprintf("%s provider, as `NAME[:VERSION]` (repeatable%s)", flag.name, flag.note)
		cmd.Flags().StringSliceVarP(targets[i], flag.name, flag.shorthand, nil, usage)
		complete(cmd, flag.name, a.completeProviders(flag.name))
	}
}

func (f *selectionFlags) options() (options lcm.ManagementOptions, err error) {
	options = f.selection
	options.Overlays, options.Validation = f.overlays, lcm.Validation(f.validation)
	options.Values, err = f.values()
	return options, err
}

// identityFlags adds --name and --version, for a bundle that does not state them.
func identityFlags(cmd *cobra.Command, source *lcm.BundleSource) {
	cmd.Flags().StringVar(&source.Name, "name", "", "the provider's `NAME`, such as infrastructure-acme")
	cmd.Flags().StringVar(&source.Version, "version", "", "the provider's `VERSION`, such as v1.2.3")
}
