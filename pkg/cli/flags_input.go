package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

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
