package move

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// addNamed adds what the clusters need and someone else made: their Secrets that another tool owns, and the identities,
// Secrets and ConfigMaps that their objects name. The source keeps these.
func (s *snapshot) addNamed(ctx context.Context, client *kube.Client) error {
	for _, cluster := range s.clusters() {
		secrets, err := client.List(ctx, kube.Any(kinds.Secret), cluster.GetNamespace(), contract.ClusterNameLabel+"="+cluster.GetName())
		if err != nil {
			return err
		}
		for _, secret := range secrets {
			s.add(secret, false)
		}
	}
	providers, err := management.Read(ctx, client)
	if err != nil {
		return err
	}
	served, asked := client.Kinds(), map[manifest.Key]bool{}
	// The list grows, so an identity's own Secret is found too.
	for i := 0; i < len(s.objects); i++ {
		for _, key := range candidates(s.objects[i], served, providers.Providers) {
			if asked[key] || s.held[key] != nil {
				continue
			}
			asked[key] = true
			live, err := client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
			if err != nil {
				return err
			}
			if live != nil && isShareable(live) {
				s.add(live, false)
			}
		}
	}
	return nil
}

// candidates returns the keys of what an object may name. One without a namespace names objects in a provider's.
func candidates(object *manifest.Object, served []schema.GroupKind, providers []management.Installed) (keys []manifest.Key) {
	for _, mention := range contract.Mentions(object) {
		namespaces := []string{mention.Namespace}
		if mention.Namespace == "" {
			namespaces = nil
			for _, provider := range providers {
				namespaces = append(namespaces, provider.Namespace)
			}
		}
		for _, kind := range served {
			isData := kind == kinds.Secret || kind == kinds.ConfigMap
			isProviders := !kinds.IsBuiltin(kind.Group) && kind.Group != kinds.CoreGroup && mention.Kind.Kind != ""
			if !isData && !isProviders || !mention.Fits(kind) || len(validation.IsDNS1123Subdomain(mention.Name)) > 0 {
				continue
			}
			for _, namespace := range namespaces {
				keys = append(keys, manifest.Key{GroupKind: kind, Namespace: namespace, Name: mention.Name})
			}
		}
	}
	return slices.DeleteFunc(keys, func(key manifest.Key) bool { return key.Namespace == "" })
}

// isShareable reports whether two management clusters may have an object: it is no part of a cluster, nor of a provider.
func isShareable(object *manifest.Object) bool {
	_, isProviders := object.GetLabels()[label.ClusterctlKey]
	isData := object.GroupKind() == kinds.Secret || object.GroupKind() == kinds.ConfigMap
	return !isProviders && !object.IsDeleting() && (isData || contract.ClusterName(object) == "")
}
