package management

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
)

// bundlesOf returns the versions, by name, of a provider's bundle and of the overlay bundles that changed it.
func bundlesOf(provider *component.Component) map[string]string {
	versions := map[string]string{provider.Bundle.Name: provider.Bundle.Version}
	for _, overlay := range provider.OverlayBundles {
		versions[overlay.Name] = overlay.Version
	}
	return versions
}

// checkDowngrades refuses a request in which a bundle that an installed provider was made with is older or missing,
// unless it allows that. It returns the records of the providers that then go back.
func (c *Cluster) checkDowngrades(request Request, recorded map[string]state.Provider) (map[string]state.Provider, error) {
	var found []string
	goingBack := map[string]state.Provider{}
	for _, provider := range request.Providers {
		installed := c.Get(provider.Name)
		if installed == nil {
			continue
		}
		// The record is ahead of the inventory during an upgrade, and behind it after one by clusterctl.
		had := map[string]string{}
		maps.Copy(had, recorded[provider.Name].Bundles)
		if compareVersions(had[provider.Name], installed.Version) < 0 {
			had[provider.Name] = installed.Version
		}
		bom := request.BOM.With(provider)
		for _, name := range slices.Sorted(maps.Keys(had)) {
			subject := fmt.Sprintf("%s: it was made with %s %s", provider.Name, name, had[name])
			if name == provider.Name {
				subject = fmt.Sprintf("%s: the cluster has %s", name, had[name])
			}
			switch now := bom.Get(name); {
			case now == nil:
				found = append(found, subject+", which the BOM lacks")
			case label.IsOlder(now.Version, had[name]):
				found = append(found, fmt.Sprintf("%s, and the BOM's %s would be a downgrade", subject, now.Version))
			default:
				continue
			}
			goingBack[provider.Name] = recorded[provider.Name]
		}
	}
	if len(found) == 0 || request.AllowDowngrade {
		return goingBack, nil
	}
	return nil, message.WithHint(message.Reword(kube.ErrDowngrade, strings.Join(found, "\n")), message.Hint{
		CommandLine: "use a BOM with the versions in use or later ones, or pass --allow-downgrade",
		API:         "use a BOM with the versions in use or later ones, or set AllowDowngrade",
	})
}
