package tkg

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Plan is a TemplateDefinition with its files. It is safe for concurrent use.
type Plan struct {
	*definition
	owner, provider, name string
	bundle                fileset.Set
	info                  info
	bom                   *bom
	cloud                 cloud
	fetcher               *fetch.Fetcher
	notify                *message.Notifier

	// tkrs holds the bundle's TKr BOMs by release.
	tkrs    map[string]*bom
	classes syncx.Memo[string, *definition]
}

// Open reads a plan of a provider's bundle.
func Open(fetcher *fetch.Fetcher, files fileset.Set, provider string, chosen layout.Plan) (p *Plan, err error) {
	p = &Plan{
		owner: provider, provider: label.Short(provider), name: chosen.Name, bundle: files,
		fetcher: fetcher, notify: fetcher.Notify, tkrs: map[string]*bom{},
	}
	p.cloud = rules().Clouds[p.provider]
	data, err := files.Read(infoFile)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(infoFile, data)
	if err != nil {
		return nil, err
	}
	if err := yamldoc.Decode(infoFile, root, &p.info); err != nil {
		return nil, err
	}
	for name, file := range files.Sub(layout.TKGDir + bomDir) {
		if !isBOMName(name) {
			continue
		}
		parsed, err := readBOM(name, file)
		switch {
		case err != nil:
			return nil, err
		case name == p.info.BOM:
			p.bom = parsed
		case parsed.Default.Release == "":
			p.tkrs[parsed.Release.Version] = parsed
		}
	}
	if p.bom == nil {
		return nil, message.NotFound(fmt.Errorf("the bundle lacks %s", layout.TKGDir+bomDir+p.info.BOM))
	}
	p.definition, err = loadDefinition(files, chosen.Definition, p.notify)
	return p, err
}

func readBOM(name string, file fileset.File) (*bom, error) {
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	return parseBOM(name, data)
}
