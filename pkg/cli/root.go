// Package cli is lcm's command line.
package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/vmware-tanzu/tanzu-plugin-runtime/config/types"
	"github.com/vmware-tanzu/tanzu-plugin-runtime/plugin"

	"github.com/capi-lcm/lcm/pkg/internal/version"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// An app holds what all commands share.
type app struct {
	options lcm.Options
	console *console
	debug   bool
	// started says that cobra has accepted the call, so that a later error is a failure.
	started bool
}

func (a *app) root() (*cobra.Command, error) {
	p, err := plugin.NewPlugin(&plugin.PluginDescriptor{
		Name:        "lcm",
		Description: "Generate and run Cluster API clusters with any provider",
		Target:      types.TargetGlobal,
		Group:       plugin.ManageCmdGroup,
		Version:     version.Current(),
	})
	if err != nil {
		return nil, err
	}
	root := p.Cmd
	root.Long = `lcm makes any Cluster API provider pluggable. A BOM lists provider bundles; lcm
pulls and caches them, merges their CRDs and templates, and checks what it prints.`
	root.Example = `  # Print a cluster's manifest; this needs no network and no values
  lcm cluster generate demo -i docker

  # Start on a cloud: write a file of values to fill in
  lcm cluster generate demo -i aws --list-variables -o values > values.yaml`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.HiddenDefaultCmd = underTanzu()
	root.SetUsageTemplate(usageTemplate())
	root.SetFlagErrorFunc(explainFlagError)
	root.Version = version.Current()
	root.SetVersionTemplate("{{.Version}}\n")
	for _, cmd := range root.Commands() {
		if cmd.Name() == "version" {
			cmd.Hidden, cmd.Short = false, "Print lcm's version"
		}
	}

	flags := root.PersistentFlags()
	flags.StringVar(&a.options.BOM, "bom", "",
		"the BOM `SOURCE`: a file, oci://REF or builtin (default: LCM_BOM, else config.yaml's, else your bom.yaml, else builtin)")
	flags.StringVar(&a.options.BOMKey, "bom-key", "", "public key `FILE` with which cosign must have signed the BOM (default: LCM_BOM_KEY)")
	flags.BoolVar(&a.options.Offline, "offline", false, "use only the cache; contact no registry or release server")
	flags.BoolVar(&a.debug, "debug", false, "log each request, hit of the cache and pass, with its time")
	root.AddCommand(
		group("cluster", "Generate, check and manage workload clusters", a.clusterGenerate(), a.clusterValidate(),
			a.clusterCreate(), a.clusterDiff(), a.clusterApply(), a.clusterList(), a.clusterGet(), a.clusterValues(), a.clusterWait(),
			a.clusterScale(), a.clusterNodePool(), a.clusterUpgrade(), a.clusterDelete(), a.clusterKubeconfig(), a.clusterDiagnose(),
			a.clusterHistory(), a.clusterRollback(), a.clusterRestart(), a.clusterPause(), a.clusterResume(), a.clusterMachine(),
			a.clusterAddon()),
		group("management-cluster", "Create, move and back up management clusters, and install their providers",
			a.managementCreate(), a.managementDestroy(), a.managementGenerate(), a.managementApply(), a.managementGet(),
			a.managementDelete(), a.managementMove(), a.managementBackup(), a.managementRestore()),
		group("provider", "Work with the BOM's providers", a.providerList(), a.providerGet(), a.providerAdd(), a.providerUpdate(),
			a.providerRemove(), a.providerPull()),
		group("kubernetes-release", "Show the versions of Kubernetes that the BOM offers", a.kubernetesReleaseList()),
		group("bom", "Build, check and publish a BOM", a.bomShow(), a.bomLock(), a.bomCheck(), a.bomDiff(), a.bomOutdated(),
			a.bomImages(), a.bomPush(), a.bomCopy(), a.bomImport()),
		group("cache", "Inspect and clean the cache", a.cacheList(), a.cacheVerify(), a.cachePrune()),
		group("bundle", "Build, check and publish a provider's bundle", a.bundleInit(), a.bundleCheck(), a.bundleDocs(),
			a.bundleTest(), a.bundleDiff(), a.bundlePush(), a.bundlePull(), a.bundleVerify()),
	)
	rename(root, a.console.program)
	a.completeVersions(root)
	wrapHelp(root)
	return root, nil
}

// action makes a command's RunE out of a function that gets a client.
func (a *app) action(do func(cmd *cobra.Command, client *lcm.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		if cmd.Flags().Changed("bom-key") && a.options.BOMKey == "" {
			return usagef("--bom-key is empty; give a key, or leave the flag out")
		}
		rules, err := skippedRules(cmd)
		if err != nil {
			return err
		}
		options := a.options
		options.SkipRules = rules
		options.Warn, options.Step, options.Progress = a.console.warn, a.console.print, a.console.progress
		if a.console.isTerminal {
			options.Wait = a.console.wait
		}
		if a.debug {
			options.Debug = func(text string) { a.console.print("Debug: " + text) }
		}
		client, err := lcm.New(options)
		if err != nil {
			return err
		}
		cmd.SetOut(a.console.before(os.Stdout))
		defer a.console.clear()
		return do(cmd, client, args)
	}
}
