// Package airgap takes a BOM with all that it names to a registry or an archive.
package airgap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	bundlefile "github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A CopyPlan is all that a copy is to hold. Each group is a manifest followed by its signatures.
type CopyPlan struct {
	fetcher *fetch.Fetcher
	// top is the BOM's own artifact. It goes last, so that no one can use half a copy.
	top []fetch.Artifact

	// omitted holds the layers that an archive leaves out.
	omitted map[digest.Digest]bool

	mu     sync.Mutex
	index  fetch.Index
	groups map[string][]fetch.Artifact
}

// Options say what a copy holds beside the BOM's bundles.
type Options struct {
	Images []string
	Charts []addon.Chart
	// Platforms, if there are any, limit the container images that have no pin.
	Platforms []ocispec.Platform
}

// Plan resolves a BOM with some container images and charts, and checks pins and signatures. It writes nothing.
func Plan(ctx context.Context, resolved *resolve.BOM, options Options) (*CopyPlan, error) {
	fetcher, images := resolved.Fetcher, options.Images
	p := &CopyPlan{fetcher: fetcher, groups: map[string][]fetch.Artifact{},
		index: fetch.Index{Version: fetch.IndexVersion, Sources: map[string]digest.Digest{}, Images: map[string]digest.Digest{}}}
	gather := p.gatherOriginal
	if resolved.Copy != nil {
		gather = p.gatherCopy
	}
	for _, held := range resolved.Copies {
		images = slices.AppendSeq(images, maps.Keys(held.Images))
	}
	text, err := gather(ctx, resolved)
	if err != nil {
		return nil, err
	}
	if root := fetcher.UsedRoot(); root != nil {
		if err := p.addFiles(fetch.RootSource, root); err != nil {
			return nil, err
		}
	}
	slices.Sort(images)
	_, errs := syncx.Each(syncx.Network, slices.Compact(images), func(name string) (struct{}, error) {
		pin := digest.Digest(resolved.ImageDigests[name])
		artifacts, err := fetcher.ImageArtifacts(ctx, name, pin, resolved.Copies)
		// With fewer platforms an image has another digest.
		if err == nil && len(options.Platforms) > 0 && pin == "" && !strings.Contains(name, "@") {
			artifacts, err = p.onPlatforms(ctx, artifacts, options.Platforms)
		}
		if err == nil {
			p.add(p.index.Images, name, artifacts)
		}
		return struct{}{}, err
	})
	if err := errors.Join(append(errs, p.addCharts(ctx, resolved.Copies, options.Charts))...); err != nil {
		return nil, err
	}
	index, err := json.Marshal(p.index)
	if err != nil {
		return nil, err
	}
	packed, err := oci.Pack(oci.BOMType, fileset.Set{resolve.BOMFile: fileset.Bytes(text), fetch.IndexFile: fileset.Bytes(index)}, nil)
	if err != nil {
		return nil, err
	}
	p.top = []fetch.Artifact{fetch.Packed(resolved.Source, packed)}
	// A copy that is copied again unchanged keeps its digest, and so its own signatures.
	if resolved.Copy != nil && resolved.Copy.Content.Digest == p.top[0].Root.Digest {
		p.top, err = resolved.Copy.Content.Artifacts(ctx, resolved.Source)
	}
	return p, err
}

// addCharts adds some charts, and those that the copies hold.
func (p *CopyPlan) addCharts(ctx context.Context, copies []*fetch.Copy, charts []addon.Chart) (err error) {
	p.index.Charts = map[string]digest.Digest{}
	add := func(name string, artifacts []fetch.Artifact, failure error) {
		err = errors.Join(err, failure)
		if failure == nil {
			p.add(p.index.Charts, name, artifacts)
		}
	}
	for _, held := range copies {
		for name := range held.Charts {
			artifacts, failure := p.fetcher.ImageArtifacts(ctx, name, "", copies)
			add(name, artifacts, failure)
		}
	}
	for _, chart := range charts {
		switch name := chart.Reference(); {
		case name == "":
			p.fetcher.Notify.Warnf("the chart %s is not copied; give its HelmChartProxy one exact version", chart)
		case p.index.Charts[name] == "":
			artifacts, failure := p.fetcher.ChartArtifacts(ctx, chart, copies)
			add(name, artifacts, failure)
		}
	}
	return err
}

// add records a group of artifacts, under a name in one of the index's maps.
func (p *CopyPlan) add(index map[string]digest.Digest, name string, artifacts []fetch.Artifact) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := artifacts[0]
	index[name] = first.Root.Digest
	p.groups[first.Path+" "+first.Tag] = artifacts
}

// gatherCopy takes a copy as it is.
func (p *CopyPlan) gatherCopy(ctx context.Context, resolved *resolve.BOM) ([]byte, error) {
	from := resolved.Copy
	p.index.Origin = from.Origin
	_, err := syncx.Map(syncx.Network, slices.Sorted(maps.Keys(from.Sources)), func(name string) (struct{}, error) {
		artifacts, err := p.fetcher.CopiedArtifacts(ctx, from, from.Sources[name])
		if err == nil {
			p.add(p.index.Sources, name, artifacts)
		}
		return struct{}{}, err
	})
	if err != nil {
		return nil, err
	}
	_, err = syncx.Map(syncx.Network, resolved.Providers, func(provider *resolve.Provider) (*fetch.Content, error) {
		return provider.Content(ctx)
	})
	if err != nil {
		return nil, err
	}
	files, err := from.Content.Files()
	if err != nil {
		return nil, err
	}
	return files.Read(resolve.BOMFile)
}

// gatherOriginal returns the BOM as one file with every pin and key. A BOM from a registry is also
// copied as it is, with its includes, since its signature holds only for that.
func (p *CopyPlan) gatherOriginal(ctx context.Context, resolved *resolve.BOM) ([]byte, error) {
	p.index.Origin = resolved.Reference
	if p.index.Origin != "" {
		for _, request := range resolved.Reads {
			if err := p.addSource(ctx, request); err != nil {
				return nil, err
			}
		}
	}
	entries, errs := syncx.Each(syncx.Network, resolved.Providers, func(provider *resolve.Provider) (bom.Entry, error) {
		return p.addProvider(ctx, provider)
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	spec := bom.Spec{
		Providers: entries, Values: resolved.Values, Images: resolved.Images, ImageDigests: resolved.ImageDigests,
		KubernetesReleases: resolved.Releases,
	}
	if len(resolved.Requires) > 0 {
		spec.Requires = &bom.Requires{LCM: strings.Join(resolved.Requires, ", ")}
	}
	// This encoder keeps each value as it was typed.
	return yaml.Marshal(bom.BOM{APIVersion: bom.APIVersion, Kind: bom.Kind, Metadata: bom.Metadata{Name: resolved.Name}, Spec: spec})
}

func (p *CopyPlan) addProvider(ctx context.Context, provider *resolve.Provider) (bom.Entry, error) {
	entry, err := provider.Pinned(ctx)
	if err != nil {
		return entry, err
	}
	entry, err = resolve.MapKeys(entry, p.fetcher.ReadKey)
	if err != nil {
		return entry, provider.Wrap(err)
	}
	// A copy asks no release server, and stays readable by releases of lcm that lack this field.
	entry.Files = ""
	if entry.Base != nil {
		entry.Base.Files = ""
	}
	bundle, err := provider.Open(ctx)
	if err != nil {
		return entry, err
	}
	// A local source means nothing on another machine, so its files are packed together with those of its bases.
	if !isPortable(entry.Source) {
		entry.Source, entry.Digest, entry.Base = source.Copied+"://"+entry.Name, "", nil
		files, err := bundle.ForPublishing(ctx)
		if err != nil {
			return entry, err
		}
		return entry, p.addFiles(entry.Source, files)
	}
	requests := []fetch.Request{provider.Request()}
	files, bases, err := bundle.Bases(ctx, resolve.Remote)
	if err != nil {
		return entry, err
	}
	if slices.ContainsFunc(bases, func(base fetch.Request) bool { return !isPortable(base.Source) }) {
		if err := bundle.CheckPublic(ctx); err != nil {
			return entry, err
		}
		entry.Base, bases = &bom.Base{Source: source.Copied + "://" + entry.Name + "/base"}, nil
		delete(files, bundlefile.ProviderFile)
		if err := p.addFiles(entry.Base.Source, files); err != nil {
			return entry, provider.Wrap(err)
		}
	}
	for _, request := range append(requests, bases...) {
		if err := p.addSource(ctx, request); err != nil {
			return entry, provider.Wrap(err)
		}
	}
	return entry, nil
}

func isPortable(place string) bool { return source.IsRemote(place) || source.IsBuiltin(place) }

func (p *CopyPlan) addSource(ctx context.Context, request fetch.Request) error {
	content, err := p.fetcher.Open(ctx, request)
	if err != nil {
		return err
	}
	artifacts, err := content.Artifacts(ctx, request.Source)
	switch {
	case fetch.Unavailable(err):
		return fmt.Errorf("%s: a copy needs the registry itself, which may have signatures that the cache lacks", request.Source)
	case err != nil:
		return err
	case request.Signers != "" && len(artifacts) == 1:
		return fmt.Errorf("%s: only the cache still has its signature, so the copy could not be verified; sign it again", request.Source)
	}
	p.add(p.index.Sources, request.Name(), artifacts)
	return nil
}

func (p *CopyPlan) addFiles(name string, files fileset.Set) error {
	packed, err := oci.Pack(oci.BundleType, files, nil)
	if err != nil {
		return err
	}
	p.add(p.index.Sources, name, []fetch.Artifact{fetch.Packed(name, packed)})
	return nil
}
