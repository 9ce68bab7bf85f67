package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ExportKubeconfig adds a kubeconfig's entries to a file, which it makes private. The file's current context stays.
func ExportKubeconfig(ctx context.Context, kubeconfig []byte, file string, notify *message.Notifier) error {
	output, err := fileset.OpenOutput(ctx, file)
	if err != nil {
		return err
	}
	defer output.Close()
	present, err := output.Read()
	if err == nil && len(present) > 0 {
		kubeconfig, err = mergeKubeconfig(present, kubeconfig, file, notify)
	}
	if err != nil {
		return err
	}
	return output.Write(kubeconfig, true)
}

func parseKubeconfig(file string, data []byte) (*api.Config, error) {
	data, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(data)
	// The parser's message could repeat a token. It also takes any map for an empty kubeconfig.
	if err != nil || !kubeconfigStart.Match(data) {
		return nil, fmt.Errorf("%s is not a kubeconfig, and is left as it is; name another file", file)
	}
	return config, nil
}

var errNoKubeconfig = errors.New("the cluster's Secret does not hold a kubeconfig")

func mergeKubeconfig(present, added []byte, file string, notify *message.Notifier) ([]byte, error) {
	merged, err := parseKubeconfig(file, present)
	if err != nil {
		return nil, err
	}
	more, err := clientcmd.Load(added)
	if err != nil {
		return nil, errNoKubeconfig
	}
	for name, cluster := range more.Clusters {
		if old := merged.Clusters[name]; old != nil && old.Server != cluster.Server {
			notify.Warnf("%s had a cluster %s at %s, which is replaced", file, name, old.Server)
		}
	}
	maps.Copy(merged.Clusters, more.Clusters)
	maps.Copy(merged.AuthInfos, more.AuthInfos)
	maps.Copy(merged.Contexts, more.Contexts)
	merged.CurrentContext = cmp.Or(merged.CurrentContext, more.CurrentContext)
	return clientcmd.Write(*merged)
}

var kubeconfigStart = regexp.MustCompile(`\b(clusters|contexts|users)"?\s*:|\bkind"?\s*:\s*"?Config\b|\A\s*\z`)
