package message

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// optionNames has, for each flag that a message may name, the field of the Go API's options that does the same.
var optionNames = map[string]string{
	"-A": "AllNamespaces", "-f": "Values.Files", "-f FILE": "Values.Files", "-i": "Infrastructure", "-p": "Plan",
	"--all": "All", "--bom": "Options.BOM", "--bom FILE": "Options.BOM", "--offline": "Options.Offline",
	"--context": "Target.Context", "--kubeconfig": "Target.Kubeconfig",
	"--control-plane-machine-count": "ControlPlaneMachineCount", "--worker-machine-count": "WorkerMachineCount",
	"--infrastructure": "Infrastructure", "--plan": "Plan", "--kubernetes-version": "KubernetesVersion", "--tkr": "TKr",
	"--name": "Name", "--namespace": "Namespace", "--version": "Version", "--node-pool-name": "NodePool",
	"--env-file": "Values.EnvFiles", "--from": "From", "--set": "Values.Set", "--set-file": "Values.SetFile", "--overlay": "Overlays",
	"--adopt": "Adopt", "--force-conflicts": "ForceConflicts", "--reuse-values": "ReuseValues",
	"--unset": "Unset", "--remove-overlay": "RemoveOverlays",
	"--prune": "Prune", "--overwrite": "Overwrite", "--reset": "Reset", "--update": "Update",
}

// callNames has the same for the commands that a message names with a flag.
var callNames = map[string]string{
	"`lcm bom lock --update`":            "LockBOM with Update",
	"`lcm cluster apply --adopt`":        "ApplyCluster with Adopt",
	"`lcm cluster apply --reuse-values`": "ApplyCluster with ReuseValues",
	"`lcm cluster list -A`":              "ListClusters with AllNamespaces",
	"`lcm provider list --bom builtin`":  `ListProviders of the BOM "builtin"`,
}

var (
	flagPattern = sync.OnceValue(func() *regexp.Regexp {
		// The longest comes first, so that --set-file is not read as --set.
		names := slices.SortedFunc(maps.Keys(optionNames), func(a, b string) int { return len(b) - len(a) })
		return regexp.MustCompile(`(^|[\s(])(` + strings.Join(names, "|") + `)($|[\s,;:)]|\.$|\.\s)`)
	})
	applyPattern = regexp.MustCompile("`lcm management-cluster apply -i ([^`]+)`")
)

// ForLibrary returns a message with the Go API's options in place of the command line's flags.
func ForLibrary(text string) string {
	for command, call := range callNames {
		text = strings.ReplaceAll(text, command, call)
	}
	text = applyPattern.ReplaceAllString(text, "ApplyManagementCluster with Infrastructure $1")
	// Two flags may share the space between them, of which one pass sees only the first.
	for range 2 {
		text = flagPattern().ReplaceAllStringFunc(text, func(match string) string {
			parts := flagPattern().FindStringSubmatch(match)
			return parts[1] + optionNames[parts[2]] + parts[3]
		})
	}
	return text
}

// A LibraryError is an error as a caller of the Go API sees it.
type LibraryError struct {
	// Cause is worded for the command line.
	Cause error
	// Public holds the API's own types for what Cause holds.
	Public []error
}

func (e *LibraryError) Error() string   { return ForLibrary(e.Cause.Error()) }
func (e *LibraryError) Unwrap() []error { return append(slices.Clip(e.Public), e.Cause) }

// CommandLineText returns an error's message with the command line's flags.
func CommandLineText(err error) string {
	if wrapped, ok := errors.AsType[*LibraryError](err); ok {
		return strings.Replace(err.Error(), wrapped.Error(), wrapped.Cause.Error(), 1)
	}
	return err.Error()
}
