package resolve

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Get returns the provider with a full name, or nil.
func (b *BOM) Get(name string) *Provider {
	for _, provider := range b.Providers {
		if provider.Name == name {
			return provider
		}
	}
	return nil
}

// OfType returns the providers of a type, or all of them for "".
func (b *BOM) OfType(kind label.Type) []*Provider {
	var providers []*Provider
	for _, provider := range b.Providers {
		if kind == "" || label.TypeOf(provider.Name) == kind {
			providers = append(providers, provider)
		}
	}
	return providers
}

// Find returns the provider that NAME or NAME:VERSION selects among those of a type, or of any
// type for "". NAME may be short if it is unambiguous.
func (b *BOM) Find(kind label.Type, selector string) (*Provider, error) {
	name, version, _ := strings.Cut(strings.TrimSpace(selector), ":")
	names := Names(b.OfType(kind))
	full, err := label.Choose(name, names, func() string {
		noun := strings.TrimSpace(string(kind) + " provider")
		if !source.IsPath(selector) {
			return "only generate takes a bundle that the BOM lacks; add it with `lcm provider add`, and give its name here"
		}
		text := fmt.Sprintf("unknown %s %q in the BOM %s (it has: %s)", noun, name, b.Source, message.List(names))
		if source.IsFolderPath(selector) {
			return text + "; only generate takes a folder that the BOM lacks, so add it with `lcm provider add " + selector + "`"
		}
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return text + "; for the folder, write ./" + name
		}
		return text + "; `lcm provider add " + name + "` adds it if clusterctl knows it, and takes any other by its address"
	})
	if err != nil {
		return nil, err
	}
	provider := b.Get(full)
	if version != "" && !label.SameVersion(version, provider.Version) {
		return nil, message.NotFound(fmt.Errorf("%s: the BOM has version %s, not %s; change it with `lcm provider add`",
			provider.Name, provider.Version, version))
	}
	return provider, nil
}

// Names returns the providers' full names.
func Names(providers []*Provider) []string {
	names := make([]string, len(providers))
	for i, provider := range providers {
		names[i] = provider.Name
	}
	return names
}

// Defaults returns those of cert-manager, core and the kubeadm providers that the BOM has.
func (b *BOM) Defaults() []*Provider {
	var providers []*Provider
	for _, name := range []string{label.CertManagerName, label.CoreName, label.KubeadmBootstrap, label.KubeadmControlPlane} {
		if provider := b.Get(name); provider != nil {
			providers = append(providers, provider)
		}
	}
	return providers
}

// With returns the BOM with one more provider, which replaces any other of the same name.
func (b *BOM) With(provider *Provider) *BOM {
	extended := *b
	extended.Providers = slices.Clone(b.Providers)
	if index := slices.Index(b.Providers, b.Get(provider.Name)); index >= 0 {
		extended.Providers[index] = provider
	} else {
		extended.Providers = append(extended.Providers, provider)
	}
	return &extended
}

// Without returns the BOM without its providers of a type.
func (b *BOM) Without(kind label.Type) *BOM {
	reduced := *b
	reduced.Providers = slices.DeleteFunc(slices.Clone(b.Providers), func(provider *Provider) bool { return provider.Type() == kind })
	return &reduced
}

// Before returns the BOM without an overlay bundle and those that run after it.
func (b *BOM) Before(overlay *Provider) *BOM {
	reduced, at := *b, slices.Index(b.Providers, overlay)
	rest := &BOM{Providers: b.Providers[at:]}
	reduced.Providers = append(slices.Clone(b.Providers[:at]), rest.Without(label.Overlay).Providers...)
	return &reduced
}
