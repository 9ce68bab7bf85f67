// Package lcmtest runs `lcm bundle check` from a provider's own Go tests.
package lcmtest

import (
	"cmp"
	"context"
	"io/fs"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// Options adjust a check. The zero value suits a bundle that has a provider.yaml.
type Options struct {
	// Name and Version are for a bundle without a provider.yaml.
	Name, Version string
	// Values go over the bundle's example.yaml.
	Values lcm.Values
	// BOM gives the CRDs of core and kubeadm, against which plans are validated. The default is
	// "builtin", whose CRDs are fetched only under Strict.
	BOM string
	// Strict fails the test on warnings too.
	Strict bool
	// UpdateIn, if not empty, is the bundle's folder. The results of its tests are written there.
	UpdateIn string
}

// Check judges a bundle by the provider contract, and runs the tests in its tests/. Each error fails the test, and warnings are
// logged. It uses an empty cache and neither the user's BOM nor config.yaml.
func Check(t testing.TB, bundle fs.FS, options Options) *lcm.Report {
	t.Helper()
	load := func(ctx context.Context, _ string) (fs.FS, error) { return bundle, ctx.Err() }
	client, err := lcm.New(lcm.Options{
		BOM: cmp.Or(options.BOM, "builtin"), CacheDir: t.TempDir(), ConfigDir: t.TempDir(), IgnoreEnvironment: true,
		Loaders: map[string]lcm.Loader{"test": load},
	})
	if err != nil {
		t.Fatal(err)
	}
	source := lcm.BundleSource{Source: "test://bundle", Name: options.Name, Version: options.Version}
	check := lcm.CheckOptions{BundleSource: source, Values: options.Values}
	if options.UpdateIn != "" {
		check.Source, check.Update = options.UpdateIn, true
	}
	if options.Strict {
		check.Validation = lcm.ValidateStrict
	}
	report, err := client.CheckBundle(t.Context(), check)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range report.Findings {
		say := t.Logf
		if finding.Level == "error" || options.Strict && finding.Level == "warning" {
			say = t.Errorf
		}
		say("%s: %s: %s; fix: %s", finding.Level, finding.Rule, finding, finding.Fix)
	}
	return report
}
