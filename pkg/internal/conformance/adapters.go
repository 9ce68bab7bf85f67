package conformance

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

const adapterFix = "correct the adapter, or let it refuse the setting"

// An adapterTrial gives each setting to an empty object of one kind, and judges what the adapter makes of it.
type adapterTrial struct {
	g    *generate.Generator
	run  nodes.Run
	kind string
	// definition is nil unless the bundle has the kind's CRD.
	definition *kinds.Definition
	findings   []validate.Finding
}

// checkAdapters tries a bundle's adapters, and says what each one takes.
func checkAdapters(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle) (findings []validate.Finding) {
	adapters := nodes.Of(bundle.Name, bundle.Spec, bundle.Own, bundle.IsBuiltin())
	for _, file := range bundle.Own.Under(layout.AdaptersDir) {
		if len(adapters) == 0 && strings.HasSuffix(file, ".star") {
			findings = append(findings, validate.Finding{Level: validate.Error, Rule: ruleAdapter, Object: bundle.Name, Place: file,
				Message: "nothing runs this file", Fix: "list it with its kinds under adapters in provider.yaml"})
		}
	}
	if len(adapters) == 0 {
		return findings
	}
	options := render.CRDOptions{FetchPolicy: resolve.Remote, Set: values.New(nil, nil, nil, g.Notify)}
	definitions, _ := g.CRDs.Definitions(ctx, bundle.Provider, options) // other rules report components that cannot be read
	for _, kind := range slices.Sorted(maps.Keys(adapters)) {
		if kind == nodes.AnyKind {
			continue
		}
		only := nodes.Adapters{kind: adapters[kind], nodes.AnyKind: nodes.Builtin()[nodes.AnyKind]}
		t := &adapterTrial{g: g, kind: kind, run: nodes.Run{Runner: g.Runner, Adapters: only, Find: kinds.NoCRDs}}
		var defined []string
		for _, definition := range definitions {
			defined = append(defined, definition.Kind)
			if definition.Kind == kind {
				t.definition = definition
			}
		}
		if nearest := message.Nearest(kind, defined); t.definition == nil && nearest != "" {
			t.report(validate.Warning, "the bundle defines no such kind; did you mean %s?", nearest)
		}
		t.tryAll(ctx)
		findings = append(findings, t.findings...)
	}
	return findings
}

func (t *adapterTrial) report(level, format string, args ...any) {
	finding := validate.Finding{
		Level: level, Rule: ruleAdapter, Object: t.kind, Place: t.run.Adapters[t.kind].File, Message: fmt.Sprintf(format, args...),
	}
	if !slices.Contains(t.findings, finding) {
		t.findings = append(t.findings, finding)
	}
}

// group returns a new one whose only object is an empty one of the kind.
func (t *adapterTrial) group() nodes.Group {
	apiVersion := "example.com/v1"
	if t.definition != nil {
		apiVersion = t.definition.Group + "/" + t.definition.Versions[len(t.definition.Versions)-1].Name
	}
	object := manifest.New(map[string]any{
		"apiVersion": apiVersion, "kind": t.kind, "spec": map[string]any{},
		"metadata": map[string]any{"name": "example", "namespace": "default"},
	})
	switch {
	case strings.HasSuffix(t.kind, "ControlPlane"):
		return nodes.Group{ControlPlane: object}
	case strings.HasSuffix(t.kind, "Pool"):
		return nodes.Group{Pool: object}
	}
	return nodes.Group{Bootstrap: object}
}

func (t *adapterTrial) tryAll(ctx context.Context) {
	var taken, refused []string
	for _, example := range nodes.Examples(t.group()) {
		group := t.group()
		outcome, err := t.run.Offer(ctx, group, example.Settings)
		switch {
		case err != nil:
			t.report(validate.Error, "it fails on the setting %s: %s", example.Setting, message.ForCommandLine(err))
			return
		case len(outcome.Refusals) == 0:
			taken = append(taken, example.Setting)
			t.judge(ctx, example, group.Objects()[0])
		case slices.Contains(taken, example.Setting):
			refused = append(refused, example.Setting+" with a secret")
		default:
			refused = append(refused, example.Setting)
		}
	}
	list := func(names []string) string { return cmp.Or(strings.Join(slices.Compact(names), ", "), "nothing") }
	t.g.Notify.Stepf("The adapter of %s takes %s. It refuses %s.", t.kind, list(taken), list(refused))
}

func (t *adapterTrial) judge(ctx context.Context, example nodes.Example, object *manifest.Object) {
	empty := t.group().Objects()[0]
	if reflect.DeepEqual(object.Object, empty.Object) && !example.MayChangeNothing() {
		t.report(validate.Error, "it takes the setting %s, and writes nothing", example.Setting)
	}
	manifest.Walk(object.Object, func(path manifest.Path, value any) {
		text, _ := value.(string)
		decoded, _ := base64.StdEncoding.DecodeString(text) // other text is searched as it is
		if strings.Contains(text+string(decoded), nodes.ExamplePassword) {
			t.report(validate.Error, "it puts the secret of the setting %s into %s, and not into a Secret", example.Setting, path)
		}
	})
	if t.definition == nil {
		return
	}
	// An empty object lacks the required fields with or without the adapter.
	known := t.g.SchemaErrors(ctx, empty, t.definition)
	for _, finding := range t.g.SchemaErrors(ctx, object, t.definition) {
		if !slices.ContainsFunc(known, func(other validate.Finding) bool { return other.Field == finding.Field }) {
			finding.Object, finding.Place = "", ""
			t.report(validate.Error, "with the setting %s: %s", example.Setting, finding)
		}
	}
}
