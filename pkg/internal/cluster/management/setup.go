package management

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Setup is what it takes to give one management cluster the providers of another.
type Setup struct {
	Providers []Installed   `json:"providers"`
	Record    *state.Record `json:"record"`
}

// Setup returns the cluster's providers, with their values and overlays.
func (c *Cluster) Setup(ctx context.Context) (Setup, error) {
	record, _, err := c.loadRecord(ctx)
	return Setup{Providers: c.Providers, Record: record}, err
}

// Lacking returns the BOM's providers that the cluster needs for a setup. It refuses a BOM that has another version of one,
// since the clusters' objects were written for that version, and a cluster that has an older one. With hasNewInputs it also
// returns those that the cluster has in the BOM's version, so that they get those inputs.
func (c *Cluster) Lacking(setup Setup, bom *resolve.BOM, hasNewInputs bool) (lacking []*resolve.Provider, err error) {
	for _, wanted := range setup.Providers {
		present, offered := c.Get(wanted.Name), bom.Get(wanted.Name)
		isOffered := offered != nil && label.SameVersion(offered.Version, wanted.Version)
		switch {
		case wanted.Name == label.CertManagerName:
			// Its first CRD makes it count as installed, so an installation that was cut short is repeated.
			if offered != nil && (present == nil || label.SameVersion(present.Version, offered.Version)) {
				lacking = append(lacking, offered)
			}
		case present != nil && label.IsOlder(present.Version, wanted.Version):
			err = errors.Join(err, fmt.Errorf("%s has %s %s, and the clusters need %s; upgrade it first",
				c.Place(), wanted.Name, present.Version, wanted.Version))
		case present != nil && hasNewInputs && offered != nil && label.SameVersion(present.Version, offered.Version):
			lacking = append(lacking, offered)
		case present != nil && hasNewInputs:
			err = errors.Join(err, fmt.Errorf("%s has %s %s, which the BOM lacks, so it cannot get new values or overlays; leave those out",
				c.Place(), wanted.Name, present.Version))
		case present != nil:
		case !isOffered:
			err = errors.Join(err, message.WithHint(fmt.Errorf("the clusters need %s %s, which the BOM lacks", wanted.Name, wanted.Version),
				message.Hint{CommandLine: "name their BOM with --bom", API: "name their BOM in Options.BOM"}))
		default:
			lacking = append(lacking, offered)
			if _, isRecorded := setup.Record.Readers[wanted.Name]; !isRecorded {
				c.Notify.Warnf("lcm did not install %s, so it gets only the values that are given now", wanted.Name)
			}
		}
	}
	return lacking, err
}

// inherit gives a record what a setup keeps for some providers that it does not know yet. Its own values and overlays stay.
func inherit(record *state.Record, setup Setup, providers []string) {
	if setup.Record == nil {
		return
	}
	providers = slices.DeleteFunc(slices.Clone(providers), func(name string) bool { return record.Readers[name] != nil })
	for _, name := range providers {
		record.Readers[name] = setup.Record.Readers[name]
		if made, isKnown := setup.Record.Providers[name]; isKnown {
			record.Providers[name] = state.Provider{Bundles: made.Bundles}
		}
		for _, key := range record.Readers[name] {
			if _, isSet := record.Values[key]; !isSet {
				record.Values[key] = setup.Record.Values[key]
			}
		}
	}
	for _, overlay := range setup.Record.Overlays {
		isNeeded := slices.ContainsFunc(overlay.Providers, func(name string) bool { return slices.Contains(providers, name) })
		if isNeeded && !slices.ContainsFunc(record.Overlays, func(kept state.Overlay) bool { return kept.Path == overlay.Path }) {
			record.Overlays = append(record.Overlays, overlay)
		}
	}
}
