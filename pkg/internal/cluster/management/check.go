package management

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// maxMinorUpgrade is how far Cluster API supports an upgrade of core and kubeadm in one step.
const maxMinorUpgrade = 3

// check reports every reason why the components cannot be installed on the cluster. goingBack is from checkDowngrades.
func (c *Cluster) check(ctx context.Context, components []*component.Component, goingBack map[string]state.Provider) error {
	versions := map[string]string{}
	for _, provider := range c.Providers {
		versions[provider.Name] = provider.Version
	}
	for _, provider := range components {
		versions[provider.Bundle.Name] = provider.Bundle.Version
	}
	problems := []error{c.checkContracts(ctx, components)}
	for _, provider := range components {
		recorded, goesBack := goingBack[provider.Bundle.Name]
		found := append(c.checkCRDs(provider, goesBack), c.checkVersion(provider.Bundle))
		if goesBack {
			found = append(found, c.checkReadable(ctx, provider, recorded))
		}
		// The version of a cert-manager that something else installed is not known.
		for _, unmet := range provider.Bundle.Unmet(func(name string) string { return versions[name] }) {
			if present := c.Get(unmet.Name); present == nil || !present.External {
				found = append(found, errors.New(unmet.String()))
			}
		}
		for _, err := range found {
			problems = append(problems, provider.Bundle.Wrap(err))
		}
	}
	return errors.Join(problems...)
}

func (c *Cluster) checkVersion(bundle *resolve.Bundle) error {
	present := c.Get(bundle.Name)
	if present == nil {
		return nil
	}
	from, fromErr := label.ParseVersion(present.Version)
	to, toErr := label.ParseVersion(bundle.Version)
	isLimited := bundle.Type() == label.Core || label.Short(bundle.Name) == "kubeadm"
	if isLimited && fromErr == nil && toErr == nil && to.Minor() > from.Minor()+maxMinorUpgrade {
		return fmt.Errorf("an upgrade from %s to %s spans more than %d minor versions; go through one between",
			present.Version, bundle.Version, maxMinorUpgrade)
	}
	return nil
}

func (c *Cluster) checkCRDs(provider *component.Component, goesBack bool) []error {
	var problems []error
	for _, crd := range provider.Objects {
		index := slices.IndexFunc(c.crds, func(live *manifest.Object) bool { return live.Key() == crd.Key() })
		if index < 0 {
			continue
		}
		if owner := ownerOf(c.crds[index]); owner != provider.Bundle.Name && c.Get(owner) != nil {
			problems = append(problems, fmt.Errorf("the CRD %s belongs to %s, which is installed; delete that first", crd.GetName(), owner))
		}
		// A downgrade goes by the objects, and migrates them itself.
		if !goesBack {
			for _, version := range droppedStoredVersions(c.crds[index], crd) {
				problems = append(problems, fmt.Errorf("the new CRD %s drops the stored version %v; "+
					"first migrate its objects, and take that version out of status.storedVersions", crd.GetName(), version))
			}
		}
	}
	return problems
}

func (c *Cluster) checkContracts(ctx context.Context, components []*component.Component) error {
	var problems []error
	core, selected := "", map[string]bool{}
	for _, crd := range c.crds {
		if kinds.DefinedBy(crd) == kinds.Cluster && c.Get(label.CoreName) != nil {
			core = kinds.StorageVersion(crd).Text("name")
		}
	}
	// Core comes first among the components.
	for _, provider := range components {
		bundle := provider.Bundle
		selected[bundle.Name] = true
		if bundle.Type() == label.CertManager {
			continue
		}
		files, err := bundle.Files(ctx, resolve.Remote)
		if err != nil {
			return err
		}
		contract, err := layout.Contract(files, bundle.Version)
		switch {
		case err != nil:
			problems = append(problems, bundle.Wrap(err))
		case bundle.Type() == label.Core:
			core = contract
		case core != "" && !layout.Accepts(core, contract):
			err = fmt.Errorf("core's contract %s does not take %s; choose another version of one of them", core, contract)
			problems = append(problems, bundle.Wrap(err))
		}
	}
	if !selected[label.CoreName] && c.Get(label.CoreName) == nil {
		problems = append(problems, errors.New("neither the cluster nor the BOM has cluster-api; add it to the BOM"))
	}
	for _, provider := range c.Providers {
		contracts := c.contractsOf(provider.Name)
		accepted := slices.ContainsFunc(contracts, func(other string) bool { return layout.Accepts(core, other) })
		if core != "" && !selected[provider.Name] && len(contracts) > 0 && !accepted {
			problems = append(problems, fmt.Errorf(
				"%s: the installed version does not have core's contract %s; select it, to upgrade it too", provider.Name, core))
		}
	}
	return errors.Join(problems...)
}

// contractsOf returns the contracts with which an installed provider labels its CRDs.
func (c *Cluster) contractsOf(provider string) []string {
	var contracts []string
	for _, crd := range c.crds {
		for key := range crd.GetLabels() {
			if rest, ok := strings.CutPrefix(key, kinds.CoreGroup+"/v"); ok && ownerOf(crd) == provider {
				contracts = append(contracts, "v"+rest)
			}
		}
	}
	return contracts
}
