package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func complete(cmd *cobra.Command, flag string, completion cobra.CompletionFunc) {
	// This fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, completion))
}

// completing returns a completion that uses only the cache: a shell must never wait for a server.
// After a failure it offers nothing.
func (a *app) completing(list func(cmd *cobra.Command, client *lcm.Client) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if source.IsFolderPath(prefix) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		options := a.options
		options.Offline = true
		var words []string
		if client, err := lcm.New(options); err == nil {
			for _, word := range list(cmd, client) {
				if strings.HasPrefix(word, prefix) {
					words = append(words, word)
				}
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeProviders offers the short names of the providers of a type, or for "" all full names.
func (a *app) completeProviders(kind string) cobra.CompletionFunc {
	return a.completing(func(cmd *cobra.Command, client *lcm.Client) (names []string) {
		providers, _ := client.ListProviders(cmd.Context())
		for _, provider := range providers {
			if kind == "" || provider.Type == kind {
				names = append(names, strings.TrimPrefix(provider.Name, kind+"-"))
			}
		}
		return names
	})
}

func (a *app) completePlans(provider *string) cobra.CompletionFunc {
	return a.completing(func(cmd *cobra.Command, client *lcm.Client) []string {
		const prefix = "infrastructure-"
		details, err := client.GetProvider(cmd.Context(), prefix+strings.TrimPrefix(*provider, prefix))
		if err != nil {
			return nil
		}
		return details.Plans
	})
}

// completeKeys has --set and --set-file offer the variables, and after a key its allowed values.
func (a *app) completeKeys(cmd *cobra.Command, list func(context.Context, *lcm.Client) ([]lcm.Variable, error)) {
	keys := func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		hasKey := strings.Contains(prefix, "=")
		completion := a.completing(func(cmd *cobra.Command, client *lcm.Client) (words []string) {
			variables, _ := list(cmd.Context(), client)
			for _, variable := range variables {
				if hasKey {
					words = append(words, valueCompletions(variable)...)
				} else {
					words = append(words, keyCompletion(variable))
				}
			}
			return words
		})
		words, directive := completion(cmd, args, prefix)
		if !hasKey {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return words, directive
	}
	complete(cmd, "set", keys)
	complete(cmd, "set-file", func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if strings.Contains(prefix, "=") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return keys(cmd, args, prefix)
	})
}

// keyCompletion returns KEY=, with the first sentence of the variable's description if it has one.
func keyCompletion(variable lcm.Variable) string {
	summary, _, _ := strings.Cut(strings.ReplaceAll(variable.Description, "\n", " "), ". ")
	return strings.TrimSuffix(cobra.CompletionWithDesc(variable.Name+"=", message.Printable(summary)), "\t")
}

// valueCompletions returns KEY=VALUE for each value that a variable allows.
func valueCompletions(variable lcm.Variable) (words []string) {
	allowed := variable.Allowed
	if variable.Type == "boolean" {
		allowed = "true, false"
	}
	for value := range strings.SplitSeq(allowed, ", ") {
		if value != "" {
			words = append(words, variable.Name+"="+value)
		}
	}
	return words
}

// withoutStdin empties standard input, so that completing a command with `-f -` does not block the shell.
func withoutStdin(given lcm.Values) lcm.Values {
	given.Stdin = strings.NewReader("")
	return given
}

// completeVersions has --kubernetes-version offer the BOM's releases, in a command and all below it.
func (a *app) completeVersions(cmd *cobra.Command) {
	const flag = "kubernetes-version"
	if cmd.Flags().Lookup(flag) != nil {
		complete(cmd, flag, a.completing(func(cmd *cobra.Command, client *lcm.Client) (versions []string) {
			releases, _ := client.ListKubernetesReleases(cmd.Context())
			for _, release := range releases {
				if !slices.Contains(versions, release.Version) {
					versions = append(versions, release.Version)
				}
			}
			return versions
		}))
	}
	for _, child := range cmd.Commands() {
		a.completeVersions(child)
	}
}
