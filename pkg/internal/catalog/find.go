package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/label"
	"github.com/capi-lcm/lcm/pkg/internal/text"
)

// Get returns the provider with a full name, or nil.
func (c *Catalog) Get(name string) *Provider {
	for _, provider := range c.Providers {
		if provider.Name == name {
			return provider
		}
	}
	return nil
}

// Put adds a provider, in the place of any other of its name.
func (c *Catalog) Put(provider *Provider) {
	if index := slices.Index(c.Providers, c.Get(provider.Name)); index >= 0 {
		c.Providers[index] = provider
		return
	}
	c.Providers = append(c.Providers, provider)
}

// OfType returns the providers of a type, or all of them for "".
func (c *Catalog) OfType(kind label.Type) []*Provider {
	var providers []*Provider
	for _, provider := range c.Providers {
		if kind == "" || label.TypeOf(provider.Name) == kind {
			providers = append(providers, provider)
		}
	}
	return providers
}

// Find returns the provider that NAME or NAME:VERSION selects among those of a type, or of any
// type for "". NAME may be short if it is unambiguous.
func (c *Catalog) Find(kind label.Type, selector string) (*Provider, error) {
	name, version, _ := strings.Cut(strings.TrimSpace(selector), ":")
	names := Names(c.OfType(kind))
	full, err := label.Choose(name, names, func() string {
		return fmt.Sprintf("unknown %s %q in the BOM %s (it has: %s)", strings.TrimSpace(string(kind)+" provider"), name, c.Source, text.List(names))
	})
	if err != nil {
		return nil, err
	}
	provider := c.Get(full)
	if version != "" && !label.SameVersion(version, provider.Version) {
		return nil, fmt.Errorf("%s: the BOM has version %s, not %s; change it with `lcm provider add`", provider.Name, provider.Version, version)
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
