package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/lcm"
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

func countFlags(cmd *cobra.Command, controlPlane, workers **int) {
	countFlag(cmd, controlPlane, "control-plane-machine-count", "c", "`NUMBER` of control plane machines")
	countFlag(cmd, workers, "worker-machine-count", "w", "`NUMBER` of worker machines")
}

// onlyWith refuses flags that would do nothing without another one.
func onlyWith(cmd *cobra.Command, missing string, names ...string) error {
	if index := slices.IndexFunc(names, cmd.Flags().Changed); index >= 0 {
		return usagef("--%s goes with %s", names[index], missing)
	}
	return nil
}

// flagAliases maps the names that clusterctl and tanzu have for lcm's flags to lcm's own.
var flagAliases = map[string]string{
	"flavor":                     "plan",
	"target-namespace":           "namespace",
	"controlplane-machine-count": "control-plane-machine-count",
}

func aliasFlags(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(cmp.Or(flagAliases[name], name))
}

// inputFlags are the flags for values and overlays.
type inputFlags struct {
	files, envFiles, set, setFile, overlays []string
}

func (f *inputFlags) addValues(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "file", "f", nil,
		"YAML or JSON `FILE` of values, or - for standard input (repeatable; a later one wins)")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "`FILE` of KEY=value and export lines, which wins over -f (repeatable)")
	flags.StringArrayVar(&f.set, "set", nil, "set a variable, as `KEY=VALUE` (repeatable; a later one wins)")
	flags.StringArrayVar(&f.setFile, "set-file", nil, "set a variable to a file's content, as `KEY=PATH` (repeatable)")
}

func (f *inputFlags) add(cmd *cobra.Command) {
	f.addValues(cmd)
	cmd.Flags().StringArrayVar(&f.overlays, "overlay", nil, "`PATH` of a ytt overlay, or of a folder of them (repeatable)")
}

func (f *inputFlags) values() (lcm.Values, error) {
	set, setErr := pairs("--set", f.set)
	setFile, fileErr := pairs("--set-file", f.setFile)
	given := lcm.Values{Files: f.files, EnvFiles: f.envFiles, Stdin: os.Stdin, Set: set, SetFile: setFile, Env: os.LookupEnv}
	return given, errors.Join(setErr, fileErr)
}

// pairs splits KEY=VALUE arguments. It runs after pflag, whose messages would repeat a malformed secret.
func pairs(flag string, arguments []string) (map[string]string, error) {
	result := map[string]string{}
	for i, argument := range arguments {
		key, value, ok := strings.Cut(argument, "=")
		if !ok || key == "" {
			return nil, usagef("%s takes KEY=VALUE, which its argument number %d is not", flag, i+1)
		}
		result[key] = value
	}
	return result, nil
}

// clusterFlags describe a cluster to generate.
type clusterFlags struct {
	inputFlags
	cluster    lcm.ClusterOptions
	validation string
}

func (f *clusterFlags) add(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SetNormalizeFunc(aliasFlags)
	flags.StringVarP(&f.cluster.Infrastructure, "infrastructure", "i", "", "infrastructure provider, as `NAME[:VERSION]`")
	flags.StringVarP(&f.cluster.Plan, "plan", "p", "", "the `PLAN` to render (also --flavor; default: the provider's)")
	flags.StringVarP(&f.cluster.Namespace, "namespace", "n", "",
		"`NAMESPACE` of the cluster (also --target-namespace; default \"default\")")
	flags.StringVar(&f.cluster.KubernetesVersion, "kubernetes-version", "", "Kubernetes `VERSION`")
	flags.StringVar(&f.cluster.TKr, "tkr", "", "Tanzu Kubernetes `RELEASE`, for the plans of a TKG BOM")
	countFlags(cmd, &f.cluster.ControlPlaneMachineCount, &f.cluster.WorkerMachineCount)
	f.inputFlags.add(cmd)
	validateFlag(cmd, &f.validation)
	complete(cmd, "infrastructure", a.completeProviders("infrastructure"))
	complete(cmd, "plan", a.completePlans(&f.cluster.Infrastructure))
	a.completeKeys(cmd, func(ctx context.Context, client *lcm.Client) ([]lcm.Variable, error) {
		options, _ := f.options(nil) // the key that is being typed has no value yet
		options.Values = withoutStdin(options.Values)
		return client.ClusterVariables(ctx, options)
	})
}

func (f *clusterFlags) options(args []string) (options lcm.ClusterOptions, err error) {
	options = f.cluster
	if len(args) > 0 {
		options.Name = args[0]
	}
	options.Overlays, options.Validation = f.overlays, lcm.Validation(f.validation)
	options.Values, err = f.values()
	return options, err
}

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
	s := &f.selection
	// These are in the order of providerFlags.
	targets := []*[]string{&s.Infrastructure, &s.Bootstrap, &s.ControlPlane, &s.IPAM, &s.Addon, &s.RuntimeExtension}
	for i, flag := range providerFlags {
		usage := fmt.Sprintf("%s provider, as `NAME[:VERSION]` (repeatable%s)", flag.name, flag.note)
		cmd.Flags().StringSliceVarP(targets[i], flag.name, flag.shorthand, nil, usage)
		complete(cmd, flag.name, a.completeProviders(flag.name))
	}
	validateFlag(cmd, &f.validation)
	f.inputFlags.add(cmd)
	a.completeKeys(cmd, func(ctx context.Context, client *lcm.Client) ([]lcm.Variable, error) {
		options, _ := f.options() // the key that is being typed has no value yet
		options.Values = withoutStdin(options.Values)
		return client.ManagementVariables(ctx, options)
	})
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
