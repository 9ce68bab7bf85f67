package tkg

import (
	"context"
	"fmt"
	"sync"

	lcmbom "github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Converter returns the resolver's hook for TKG BOMs. setting returns the user's value for a name
// that says where Tanzu's images are, or "".
func Converter(setting func(name string) string) resolve.Converter {
	return func(ctx context.Context, fetcher *fetch.Fetcher, doc resolve.Document) (*resolve.Converted, error) {
		if !IsBOM(doc.Name, doc.Data) {
			return nil, nil
		}
		puller := &Puller{Fetcher: fetcher, Setting: setting, Via: doc.Via}
		release, err := Load(ctx, puller, doc.Name, doc.Dir, doc.Data)
		if err != nil {
			return nil, err
		}
		converted := &resolve.Converted{
			Bundles: map[string]func() (fileset.Set, error){}, Releases: release.tkrs, Reads: puller.Requests, Fetcher: puller.Fetcher,
			Unpinnable: "the providers of a TKG BOM cannot be pinned; convert it with `lcm bom import`, and push the bundles",
		}
		converted.BOM, err = release.BOM(func(entry lcmbom.Entry) string {
			place := "tkg://" + entry.Name + "?bom=" + doc.Name
			converted.Bundles[place] = sync.OnceValues(func() (fileset.Set, error) { return release.Bundle(entry) })
			return place
		})
		return converted, err
	}
}

// Import returns a TKG BOM with its providers as the files of an ordinary BOM and its bundles.
func Import(ctx context.Context, fetcher *fetch.Fetcher, setting func(name string) string, doc resolve.Document) (fileset.Set, error) {
	if !IsBOM(doc.Name, doc.Data) {
		return nil, fmt.Errorf("%s is not a TKG BOM, which has release, components and imageConfig, and no kind", doc.Name)
	}
	release, err := Load(ctx, &Puller{Fetcher: fetcher, Setting: setting, Via: doc.Via}, doc.Name, doc.Dir, doc.Data)
	if err != nil {
		return nil, err
	}
	return release.Split()
}

// Adapter returns the renderer's hook for the bundles of a TKG BOM. It reads each plan once.
func Adapter(notifier *message.Notifier) render.Adapter {
	type planKey struct {
		bundle     *resolve.Bundle
		definition string
	}
	var plans syncx.Memo[planKey, *Plan]
	bind := func(ctx context.Context, bundle *resolve.Bundle, files fileset.Set, chosen layout.Plan, lookup envsubst.Lookup,
	) (*render.AdaptedPlan, error) {
		plan, err := plans.Get(planKey{bundle, chosen.Definition}, func() (*Plan, error) {
			return Open(bundle.Fetcher, files, bundle.Name, chosen)
		})
		if err != nil {
			return nil, err
		}
		cluster, err := plan.Bind(ctx, lookup)
		if err != nil {
			return nil, err
		}
		return &render.AdaptedPlan{
			Variables: cluster.Variables, Matters: cluster.Matters, Value: cluster.Value, Default: cluster.Default,
			Problems: cluster.Problems(), Render: cluster.Render, Check: cluster.Unfilled, Excuse: excuse,
		}, nil
	}
	componentValue := func(name string, lookup envsubst.Lookup) (values.Value, bool, error) {
		value, isSet := lookup(name)
		if !isSet && isOptional(name) {
			return values.Value{Key: name, Source: values.Default}, true, nil
		}
		value, err := Decode(value, notifier)
		return value, isSet, err
	}
	return render.Adapter{
		Owns: func(bundle *resolve.Bundle) bool { return bundle.Own.Has(infoFile) }, Bind: bind, ComponentValue: componentValue,
	}
}
