package kube

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// In these functions, the file "" stands for those that kubectl would read.

func loadKubeconfig(file string) (*api.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = file
	config, err := rules.Load()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return api.NewConfig(), nil
	case err != nil:
		// The parser's message could repeat a token.
		return nil, fmt.Errorf("%s cannot be read, or is no kubeconfig", message.List(rules.GetLoadingPrecedence()))
	}
	return config, nil
}

// HasContext reports whether a kubeconfig, which need not exist, has a context.
func HasContext(file, name string) (bool, error) {
	config, err := loadKubeconfig(file)
	return err == nil && config.Contexts[name] != nil, err
}

// fileFor returns the file that has a context, or else the one to which kubectl would add it.
func fileFor(file, name string) (string, error) {
	config, err := loadKubeconfig(file)
	switch {
	case err != nil, file != "":
		return file, err
	case config.Contexts[name] != nil:
		return config.Contexts[name].LocationOfOrigin, nil
	}
	return clientcmd.NewDefaultClientConfigLoadingRules().GetDefaultFilename(), nil
}

// AddContext adds the current context of another kubeconfig to a file. Its cluster and its user get the context's name too, so
// that they replace no entry of another context.
func AddContext(ctx context.Context, file, name, namespace string, kubeconfig []byte, notify *message.Notifier) error {
	given, err := clientcmd.Load(kubeconfig)
	if err != nil || api.MinifyConfig(given) != nil {
		return errNoKubeconfig
	}
	current, added := given.Contexts[given.CurrentContext], api.NewConfig()
	added.Clusters[name], added.AuthInfos[name] = given.Clusters[current.Cluster], given.AuthInfos[current.AuthInfo]
	added.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	data, err := clientcmd.Write(*added)
	if err != nil {
		return err
	}
	if file, err = fileFor(file, name); err != nil {
		return err
	}
	return ExportKubeconfig(ctx, data, file, notify)
}

// UseContext makes a context the current one.
func UseContext(ctx context.Context, file, name string) error {
	if file == "" {
		file = clientcmd.NewDefaultClientConfigLoadingRules().GetDefaultFilename()
	}
	return editKubeconfig(ctx, file, func(config *api.Config) { config.CurrentContext = name })
}

// RemoveContext undoes AddContext.
func RemoveContext(ctx context.Context, file, name string) error {
	if hasContext, err := HasContext(file, name); !hasContext {
		return err
	}
	file, err := fileFor(file, name)
	if err != nil {
		return err
	}
	return editKubeconfig(ctx, file, func(config *api.Config) {
		delete(config.Contexts, name)
		delete(config.Clusters, name)
		delete(config.AuthInfos, name)
		if config.CurrentContext == name {
			config.CurrentContext = ""
		}
	})
}

func editKubeconfig(ctx context.Context, file string, edit func(*api.Config)) error {
	output, err := fileset.OpenOutput(ctx, file)
	if err != nil {
		return err
	}
	defer output.Close()
	data, err := output.Read()
	if err != nil {
		return err
	}
	config, err := parseKubeconfig(file, data)
	if err != nil {
		return err
	}
	edit(config)
	if data, err = clientcmd.Write(*config); err != nil {
		return err
	}
	return output.Write(data, true)
}

// ConnectAll reaches each server that has a context in a file or in kubectl's own. It leaves out those that give no answer.
func ConnectAll(ctx context.Context, file string, notify *message.Notifier) []*Client {
	type place struct{ file, context string }
	ways := map[string][]place{}
	for _, file := range slices.Compact([]string{file, ""}) {
		config, err := loadKubeconfig(file)
		if err != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(config.Contexts)) {
			if cluster := config.Clusters[config.Contexts[name].Cluster]; cluster != nil {
				ways[cluster.Server] = append(ways[cluster.Server], place{file, name})
			}
		}
	}
	clients, _ := syncx.Each(Requests, slices.Sorted(maps.Keys(ways)), func(server string) (client *Client, err error) {
		for _, way := range ways[server] {
			if client, err = Connect(ctx, way.file, way.context, notify); err == nil {
				break
			}
		}
		return client, err
	})
	return slices.DeleteFunc(clients, func(client *Client) bool { return client == nil })
}
