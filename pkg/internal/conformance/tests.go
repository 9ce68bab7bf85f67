package conformance

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A bundleTest is one folder in a bundle's tests/.
type bundleTest struct {
	g      *generate.Generator
	bundle *resolve.Bundle
	// dir ends in a slash.
	dir string
}

// runTests returns a finding for each of a bundle's tests that fails. With update it first writes their results.
func runTests(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle, update bool) (findings []validate.Finding, err error) {
	var dirs []string
	for _, name := range bundle.Own.Under(layout.TestsDir) {
		// A repository may keep other tests in this folder.
		if stem := strings.TrimSuffix(name, path.Ext(name)); layout.IsTestFile(name) || layout.IsTestFile(stem+".yaml") {
			dirs = append(dirs, path.Dir(name)+"/")
		}
	}
	dirs = slices.Compact(dirs)
	switch {
	case update && !source.IsPath(bundle.Source):
		return nil, message.WithHint(errors.New("updating the tests writes to the bundle, which must be a folder"), message.Hint{
			CommandLine: "name its folder, or leave out --update",
			API:         "name its folder, or leave Update false",
		})
	case update && len(dirs) == 0:
		return nil, fmt.Errorf("there is no test to update; write one as %sNAME/%s", layout.TestsDir, layout.TestValues)
	}
	for _, dir := range dirs {
		test := bundleTest{g: g, bundle: bundle, dir: dir}
		if err := test.run(ctx, update); err != nil {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: ruleTest, Object: "test " + path.Base(dir), Place: dir, Message: message.ForCommandLine(err),
			})
		}
	}
	if len(dirs) > 0 {
		g.Notify.Stepf("%d of %s passed.", len(dirs)-len(findings), message.Count(len(dirs), "test"))
	}
	return findings, ctx.Err()
}

func (t bundleTest) has(file string) bool { return t.bundle.Own.Has(t.dir + file) }

func (t bundleTest) run(ctx context.Context, update bool) error {
	switch {
	case !t.has(layout.TestValues):
		return fmt.Errorf("it has no %s", layout.TestValues)
	case t.has(layout.TestExpected) && t.has(layout.TestError):
		return fmt.Errorf("it has both %s and %s; keep one", layout.TestExpected, layout.TestError)
	}
	request, err := t.request()
	if err != nil {
		return err
	}
	objects, refusal := t.generate(ctx, request)
	switch {
	// Neither says anything about the bundle.
	case ctx.Err() != nil, fetch.Unavailable(refusal):
		return cmp.Or(ctx.Err(), refusal)
	case refusal != nil && t.has(layout.TestExpected):
		return fmt.Errorf("it must give %s, but fails (delete that file if it is meant to): %w", layout.TestExpected, refusal)
	case refusal == nil && t.has(layout.TestError):
		return fmt.Errorf("it must fail as in %s, but gives a manifest (delete that file if it is meant to)", layout.TestError)
	case !update && !t.has(layout.TestExpected) && !t.has(layout.TestError):
		return fmt.Errorf("it has neither %s nor %s", layout.TestExpected, layout.TestError)
	case refusal != nil:
		text := withoutLines(t.g.Notify.Redact(message.ForCommandLine(refusal)))
		if err := t.compareError(text); err == nil || !update {
			return err
		}
		t.g.Notify.Warnf("%sthe test %s now expects this error: %s", message.NotePrefix, path.Base(t.dir), text)
		return t.write(ctx, layout.TestError, []byte(text+"\n"), false)
	}
	if err := t.compareObjects(objects); err == nil || !update {
		return err
	}
	data, err := manifest.Encode(objects)
	if err != nil {
		return err
	}
	return t.write(ctx, layout.TestExpected, data, request.Set.Used().HoldsSecret())
}

// request asks for the test's cluster. Neither the environment nor the BOM's values count, so that it is the same everywhere.
func (t bundleTest) request() (request render.Request, err error) {
	data, err := t.bundle.Own.Read(t.dir + layout.TestValues)
	if err != nil {
		return request, err
	}
	given, err := values.ParseFile(t.dir+layout.TestValues, data)
	if err != nil {
		return request, err
	}
	if given[values.ClusterName] == nil {
		given.Put(values.ClusterName, "example", values.Default)
	}
	set := values.New(nil, nil, given, t.g.Notify)
	chosen, _ := set.Given(values.Plan)
	request = render.Request{Provider: t.bundle.Provider, Plan: chosen.Text, Set: set, Trial: true}
	switch name, isSet := set.Given(values.Infrastructure); {
	case t.bundle.Type() == label.Infrastructure:
	case t.bundle.Type() != label.Overlay:
		err = errors.New("a test renders a cluster, so it is for an infrastructure or an overlay bundle")
	case isSet:
		request.Provider, err = t.g.BOM.Find(label.Infrastructure, name.Text)
	case len(t.bundle.Spec.AppliesTo) == 1:
		request.Provider, err = t.g.BOM.Find(label.Infrastructure, t.bundle.Spec.AppliesTo[0])
	default:
		err = fmt.Errorf("its %s must set %s, to choose the plan that the overlay runs on", layout.TestValues, values.Infrastructure)
	}
	return request, err
}

func (t bundleTest) generate(ctx context.Context, request render.Request) ([]*manifest.Object, error) {
	// Validation's warnings depend on what is cached, so only its errors count.
	objects, findings, err := renderAndValidate(ctx, t.g, request)
	if err != nil {
		return nil, err
	}
	request.Set.WarnUnused(t.g.UnusedValues(ctx, request.Set, request.Provider))
	for _, finding := range findings {
		err = errors.Join(err, errors.New(finding.String()))
	}
	return objects, err
}

var lineNumber = regexp.MustCompile(`(\.\w+):\d+`)

// withoutLines drops the line numbers from a message, which any edit of a file would change.
func withoutLines(text string) string { return lineNumber.ReplaceAllString(text, "$1") }

// compareError wants each line of error.txt in a message.
func (t bundleTest) compareError(got string) error {
	want, err := t.bundle.Own.Text(t.dir + layout.TestError)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(want)) == 0 {
		return fmt.Errorf("%s is empty; the error is: %s", layout.TestError, got)
	}
	for line := range strings.Lines(withoutLines(string(want))) {
		if line = strings.TrimSpace(line); !strings.Contains(got, line) {
			return fmt.Errorf("its error lacks %q; it is: %s", line, got)
		}
	}
	return nil
}

// compareObjects wants the objects of expected.yaml, in any order and any style.
func (t bundleTest) compareObjects(got []*manifest.Object) error {
	const mostShown = 5
	data, err := t.bundle.Own.Read(t.dir + layout.TestExpected)
	if err != nil {
		return err
	}
	want, err := manifest.Parse(t.dir+layout.TestExpected, data, nil)
	if err != nil {
		return err
	}
	var differences []string
	for _, change := range diff.Objects(want, got, t.g.Notify) {
		subject := change.Key.String()
		switch change.Action {
		case diff.Create:
			differences = append(differences, subject+" is new")
		case diff.Delete:
			differences = append(differences, subject+" is missing")
		default:
			for _, field := range change.Fields {
				difference := fmt.Sprintf("%s: %s is %s, not %s", subject, field.Path, shown(field.To), shown(field.From))
				differences = append(differences, difference)
			}
		}
	}
	if len(differences) > mostShown {
		differences = append(differences[:mostShown], fmt.Sprintf("and %d more", len(differences)-mostShown))
	}
	if len(differences) > 0 {
		return fmt.Errorf("the manifest differs from %s: %s", layout.TestExpected, strings.Join(differences, "; "))
	}
	return nil
}

func shown(content json.RawMessage) string {
	return fmt.Sprintf("%.80s", cmp.Or(string(content), "absent"))
}

func (t bundleTest) write(ctx context.Context, file string, data []byte, private bool) error {
	name := filepath.Join(t.bundle.Source, filepath.FromSlash(t.dir), file)
	out, err := fileset.OpenOutput(ctx, name)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := out.Write(data, private); err != nil {
		return err
	}
	t.g.Notify.Stepf("Wrote %s.", name)
	return nil
}
