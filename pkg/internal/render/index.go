package render

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// indexPrefix starts the cache's name for the CRDs of a components file. It changes with kinds.Encode.
const indexPrefix = "crds/1/"

// crdWords are those of which an overlay that changes a CRD's schema must hold one.
var crdWords = []string{"CustomResourceDefinition", "openAPIV3Schema", "apiextensions", "served"}

// Definitions returns a provider's CRDs as component overlays leave them.
func (r *Renderer) Definitions(ctx context.Context, provider *resolve.Provider, options CRDOptions) ([]*kinds.Definition, error) {
	reach := options.FetchPolicy
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	plain, err := r.plainDefinitions(ctx, bundle, reach)
	if err != nil || plain == nil {
		return nil, err
	}
	if changes, err := r.overlaysTouchCRDs(ctx, bundle, reach); err != nil || !changes {
		return plain, err
	}
	overlaid, err := r.overlaidDefinitions(ctx, provider, options)
	if err == nil || ctx.Err() != nil {
		return overlaid, err
	}
	// An overlay fails where it finds no match, and it may be meant for a provider that is not selected.
	if provider.Type() == label.Infrastructure {
		r.Notify.Warnf("using the CRDs of %s without their component overlays: %v", provider.Name, err)
	}
	return plain, nil
}

func (r *Renderer) plainDefinitions(ctx context.Context, bundle *resolve.Bundle, reach resolve.FetchPolicy) ([]*kinds.Definition, error) {
	return r.plainCRDs.Get(fileKey{bundle: bundle, reach: reach}, func() ([]*kinds.Definition, error) {
		files, name, err := bundle.FindComponents(ctx, reach)
		if err != nil || name == "" {
			return nil, err
		}
		definitions, err := r.fileDefinitions(files[name], name)
		return definitions, bundle.Wrap(err)
	})
}

// preload reads the CRDs of core, kubeadm and one more provider ahead of their use, which reports any fault.
func (r *Renderer) preload(ctx context.Context, provider *resolve.Provider) {
	for _, provider := range append(Defaults(r.Catalog), provider) {
		if provider.Type() == label.CertManager {
			continue
		}
		if bundle, err := provider.Open(ctx); err == nil {
			_, _ = r.plainDefinitions(ctx, bundle, resolve.Cached)
		}
	}
}

func (r *Renderer) fileDefinitions(file fileset.File, name string) ([]*kinds.Definition, error) {
	sum, err := file.Sum()
	if err != nil {
		return nil, err
	}
	return r.index(sum, func() ([]*manifest.Object, error) { return ReadCRDs(fileset.Set{name: file}, name) })
}

// index returns the definitions among some objects, from the cache if key was seen before.
// Parsing a components file takes many times as long as the rest of a run.
func (r *Renderer) index(key digest.Digest, objects func() ([]*manifest.Object, error)) ([]*kinds.Definition, error) {
	name := indexPrefix + key.String()
	return r.indexes.Get(name, func() ([]*kinds.Definition, error) {
		if data, ok := r.Fetcher.Cache.Get(name); ok {
			if definitions, err := kinds.Decode(data); err == nil {
				return definitions, nil
			}
		}
		found, err := objects()
		if err != nil {
			return nil, err
		}
		definitions, err := kinds.Define(found)
		if err != nil {
			return nil, err
		}
		data, err := kinds.Encode(definitions)
		if err == nil {
			_ = r.Fetcher.Cache.Put(name, data) // without the cache, the next run is only slower
		}
		return definitions, err
	})
}

// ReadCRDs parses only the CRDs of a components file, with its variables at their defaults.
func ReadCRDs(files fileset.Set, name string) ([]*manifest.Object, error) {
	source, err := files.Text(name)
	if err != nil {
		return nil, err
	}
	chunks := slices.DeleteFunc(yamldoc.Split(string(source)), func(chunk yamldoc.Chunk) bool { return !strings.Contains(chunk.Text, kinds.CRD.Kind) })
	template, err := envsubst.ParseChunks(name, chunks)
	if err != nil {
		return nil, err
	}
	objects, err := Sketch(template, nil)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() != kinds.CRD }), err
}

// Sketch renders a template whatever values there are: a required variable that lookup lacks stays
// as ${NAME}. lookup may be nil.
func Sketch(template *envsubst.Template, lookup envsubst.Lookup) ([]*manifest.Object, error) {
	return template.Render(envsubst.Inputs{Lookup: placeholders(template, lookup), Find: kinds.NoCRDs, Notify: new(message.Notifier), Sketch: true})
}

func placeholders(template *envsubst.Template, lookup envsubst.Lookup) envsubst.Lookup {
	required := map[string]bool{}
	for _, variable := range template.Variables() {
		required[variable.Name] = variable.Required
	}
	return func(name string) (values.Value, bool) {
		if lookup != nil {
			if value, isSet := lookup(name); isSet {
				return value, true
			}
		}
		if required[name] {
			return values.Value{Text: "${" + name + "}"}, true
		}
		return values.Value{}, false
	}
}

// overlaysTouchCRDs reports whether a component overlay for a bundle may change its CRDs.
func (r *Renderer) overlaysTouchCRDs(ctx context.Context, bundle *resolve.Bundle, reach resolve.FetchPolicy) (bool, error) {
	overlays, err := r.componentOverlays(ctx, []*resolve.Bundle{bundle}, reach)
	return slices.ContainsFunc(overlays, func(overlay componentOverlay) bool { return overlay.source.Mentions(crdWords...) }), err
}

// overlaidDefinitions runs those overlays as an installation of the provider would.
func (r *Renderer) overlaidDefinitions(ctx context.Context, provider *resolve.Provider, options CRDOptions) ([]*kinds.Definition, error) {
	providers := append(Defaults(r.Catalog), provider, cmp.Or(options.Selected, provider))
	job, err := r.assemble(ctx, Selection{Providers: providers, Set: options.Set, Sketch: true}, options.FetchPolicy, crdWords)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(job.components, func(component *Component) bool { return component.Bundle.Provider == provider })
	if at < 0 {
		return nil, errors.New("its components file cannot be read as a whole")
	}
	key, err := job.fingerprint(provider)
	if err != nil {
		return nil, err
	}
	return r.index(key, func() ([]*manifest.Object, error) {
		components, err := job.run(ctx)
		if err != nil {
			return nil, err
		}
		return components[at].Objects, nil
	})
}
