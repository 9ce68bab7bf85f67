package tkg

import (
	"slices"

	"go.yaml.in/yaml/v3"

	lcmbom "github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// Bundle returns all files of one provider.
func (r *Release) Bundle(entry lcmbom.Entry) (fileset.Set, error) {
	files, err := r.described(entry, nil)
	if r.hasPlans(entry) {
		files = files.Over(r.shared)
	}
	return files, err
}

func (r *Release) hasPlans(entry lcmbom.Entry) bool {
	return len(r.own[entry.Name].Under(layout.TKGPlans)) > 0
}

// described returns a provider's own files with their provider.yaml.
func (r *Release) described(entry lcmbom.Entry, base *lcmbom.Base) (fileset.Set, error) {
	spec := bundle.Spec{Version: entry.Version, Description: "From Tanzu Kubernetes Grid " + r.bom.Release.Version, Base: base}
	if r.own[entry.Name].Has(layout.TKGPlans + "dev.yaml") {
		spec.DefaultPlan = "dev"
	}
	data, err := encode(bundle.Provider{
		APIVersion: bundle.APIVersion, Kind: bundle.Kind, Metadata: lcmbom.Metadata{Name: entry.Name}, Spec: spec,
	})
	return fileset.Set{bundle.ProviderFile: fileset.Bytes(data)}.Over(r.own[entry.Name]), err
}

// BOM returns the release as lcm's own BOM, with the sources that source gives.
func (r *Release) BOM(source func(lcmbom.Entry) string) ([]byte, error) {
	converted := lcmbom.BOM{
		APIVersion: lcmbom.APIVersion, Kind: lcmbom.Kind, Metadata: lcmbom.Metadata{Name: "tkg-" + r.bom.Release.Version},
	}
	for _, entry := range r.Entries {
		entry.Source = source(entry)
		converted.Spec.Providers = append(converted.Spec.Providers, entry)
	}
	return encode(converted)
}

// Split returns the files of a folder with a BOM, a bundle for each provider, and their shared base.
func (r *Release) Split() (fileset.Set, error) {
	data, err := r.BOM(func(entry lcmbom.Entry) string { return "./" + entry.Name })
	if err != nil {
		return nil, err
	}
	split := fileset.Set{"bom.yaml": fileset.Bytes(data)}
	for _, entry := range r.Entries {
		var base *lcmbom.Base
		if r.hasPlans(entry) {
			base = &lcmbom.Base{Source: "../shared"}
		}
		files, err := r.described(entry, base)
		if err != nil {
			return nil, err
		}
		addUnder(split, entry.Name+"/", files)
	}
	files, err := r.described(lcmbom.Entry{Name: sharedName, Version: r.bom.Release.Version}, nil)
	if err != nil {
		return nil, err
	}
	addUnder(split, "shared/", files.Over(r.shared))
	return split, nil
}

func encode[T lcmbom.BOM | bundle.Provider](value T) ([]byte, error) {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return nil, err
	}
	return yamldoc.Write(&node)
}

// tkrs lists the default TKr, and those whose BOMs are at hand.
func (r *Release) tkrs() (tkrs []lcmbom.KubernetesRelease) {
	versions := []string{r.bom.Default.Release}
	for name, file := range r.boms {
		// A plan reports a BOM that cannot be read.
		if parsed, err := readBOM(name, file); isBOMName(name) && err == nil && parsed.Default.Release == "" {
			versions = append(versions, parsed.Release.Version)
		}
	}
	slices.Sort(versions)
	for _, version := range slices.Compact(versions) {
		tkrs = append(tkrs, lcmbom.KubernetesRelease{Version: version, Default: version == r.bom.Default.Release})
	}
	return tkrs
}
