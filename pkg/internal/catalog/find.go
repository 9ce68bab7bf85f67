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
	candidates := c.OfType(kind)
	names := Names(candidates)
	matches := label.Match(name, names)
	switch {
	case len(matches) == 0:
		for _, full := range names {
			names = append(names, label.Short(full))
		}
		return nil, fmt.Errorf("unknown %s %q in the BOM %s (it has: %s)%s", strings.TrimSpace(string(kind)+" provider"),
			name, c.Source, text.List(Names(candidates)), text.DidYouMean(name, names))
	case len(matches) > 1:
		return nil, fmt.Errorf("%q is ambiguous: name one of %s", name, text.List(matches))
	}
	provider := c.Get(matches[0])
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
