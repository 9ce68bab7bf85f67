package management

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// The Secret in which a management cluster keeps its providers' values and overlays.
const (
	recordNamespace = "kube-system"
	recordName      = "lcm-providers"
)

// loadRecord returns the cluster's record, and the Secret that holds it or nil.
func (c *Cluster) loadRecord(ctx context.Context) (*state.Record, *manifest.Object, error) {
	secret, err := c.Client.Get(ctx, kube.Any(kinds.Secret), recordNamespace, recordName)
	if secret == nil {
		return state.NewRecord(), nil, err
	}
	record, err := state.Decode(secret)
	return record, secret, err
}

// recordWrite returns the write that puts a record in the place of the Secret that it started from. If the two are
// the same, the write only checks that no other run has changed the Secret.
func recordWrite(record *state.Record, seen *manifest.Object) kube.Write {
	body := record.Secret(recordNamespace, recordName)
	if seen != nil && maps.Equal(kinds.SecretData(seen), kinds.SecretData(body)) {
		return kube.Write{Seen: seen}
	}
	return kube.Write{Seen: seen, Body: body}
}

// forgetProviders takes providers out of the cluster's record, and keeps what other runs store meanwhile.
func (c *Cluster) forgetProviders(ctx context.Context, names []string) error {
	return retry.OnError(retry.DefaultRetry, isChanged, func() error {
		record, secret, err := c.loadRecord(ctx)
		if err != nil || secret == nil {
			return err
		}
		forget(record, names)
		_, err = c.Write(ctx, recordWrite(record, secret), kube.Real)
		return err
	})
}

// sameInputs reports whether two records render a provider from the same bundles, values and overlays.
func sameInputs(a, b *state.Record, provider string) bool {
	inputs := func(record *state.Record) []any {
		found := []any{record.Providers[provider].Bundles, record.Layer(record.Readers[provider])}
		for _, overlay := range record.Overlays {
			if slices.Contains(overlay.Providers, provider) {
				found = append(found, overlay.Files)
			}
		}
		return found
	}
	return reflect.DeepEqual(inputs(a), inputs(b))
}

// objectID returns the name under which a record lists an object.
func objectID(object *manifest.Object) string {
	return object.GroupKind().String() + "/" + object.GetNamespace() + "/" + object.GetName()
}

func objectIDs(objects []*manifest.Object) []string {
	ids := make([]string, len(objects))
	for i, object := range objects {
		ids[i] = objectID(object)
	}
	return ids
}

// selection returns what to render for a request, and puts the request's overlays into the record.
func (c *Cluster) selection(request Request, kept *state.Record) (component.Selection, error) {
	selected, earlier := resolve.Names(request.Providers), kept.Overlays
	merged, err := kept.Merge(request.Overlays)
	if err != nil {
		return component.Selection{}, err
	}
	kept.Overlays = merged
	selection := component.Selection{Providers: request.Providers, Namespaces: map[string]string{}}
	for i, stored := range kept.Overlays {
		overlay := stored.Open()
		switch {
		case stored.Providers == nil && i < len(earlier):
			overlay.Providers = slices.Concat(selected, earlier[i].Providers)
		case slices.ContainsFunc(stored.Providers, func(name string) bool { return slices.Contains(selected, name) }):
			c.Notify.Stepf("Keeping the overlay %s for %s.", stored.Path, message.List(stored.Providers))
		case stored.Providers != nil:
			continue
		}
		// An overlay expects to find all that it once changed, so those are rendered too, though not applied.
		for _, name := range overlay.Providers {
			if other := request.BOM.Get(name); other != nil {
				selection.Providers = append(selection.Providers, other)
			}
		}
		selection.Overlays = append(selection.Overlays, overlay)
	}
	for _, other := range request.Inherited.Providers {
		if other.Namespace != "" {
			selection.Namespaces[other.Name] = other.Namespace
		}
	}
	var names []string
	for _, provider := range selection.Providers {
		names = append(names, kept.Readers[provider.Name]...)
		if installed := c.Get(provider.Name); installed != nil {
			selection.Namespaces[provider.Name] = installed.Namespace
		}
	}
	selection.Set = request.Values.Over(kept.Layer(names)).Set(c.Notify)
	return selection, nil
}

// remember notes which bundles, values and overlays went into each provider, and which objects came out.
func remember(kept *state.Record, request Request, selection component.Selection, components []*component.Component) {
	used, selected := selection.Set.Used(), resolve.Names(request.Providers)
	for _, provider := range components {
		if name := provider.Bundle.Name; slices.Contains(selected, name) {
			kept.Providers[name] = state.Provider{Bundles: bundlesOf(provider), Objects: objectIDs(provider.Objects)}
			kept.Readers[name] = []string{}
			for _, variable := range provider.Variables {
				if key := strings.ToUpper(variable); used[key] != nil && !slices.Contains(kept.Readers[name], key) {
					kept.Readers[name] = append(kept.Readers[name], key)
					kept.Put(key, *used[key])
				}
			}
		}
	}
	for _, overlay := range selection.Overlays {
		stored := &kept.Overlays[slices.IndexFunc(kept.Overlays, func(stored state.Overlay) bool { return stored.Path == overlay.Path })]
		for _, provider := range components {
			if slices.Contains(provider.ChangedBy, overlay) && !slices.Contains(stored.Providers, provider.Bundle.Name) {
				stored.Providers = append(stored.Providers, provider.Bundle.Name)
			}
		}
	}
	forget(kept, nil)
}

// forget drops what a record keeps for some providers, and the values and overlays that no provider then uses.
func forget(kept *state.Record, providers []string) {
	isGone := func(name string) bool { return slices.Contains(providers, name) }
	maps.DeleteFunc(kept.Readers, func(name string, _ []string) bool { return isGone(name) })
	maps.DeleteFunc(kept.Providers, func(name string, _ state.Provider) bool { return isGone(name) })
	read := slices.Concat(slices.Collect(maps.Values(kept.Readers))...)
	maps.DeleteFunc(kept.Values, func(name string, _ state.Value) bool { return !slices.Contains(read, name) })
	for i := range kept.Overlays {
		kept.Overlays[i].Providers = slices.DeleteFunc(kept.Overlays[i].Providers, isGone)
	}
	kept.Overlays = slices.DeleteFunc(kept.Overlays, func(overlay state.Overlay) bool { return len(overlay.Providers) == 0 })
}
