package lcm

import (
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// PushOptions change what PushBundleWith and PushBOMWith refuse.
type PushOptions struct {
	// Force publishes what fails its check, and moves the tag of a version.
	Force bool
}

// PushBundle publishes a bundle, with its base folded in, to oci://REF and returns oci://REF@DIGEST.
// The same files always give the same digest. A reference without a tag gets the version. It refuses a
// bundle that fails its check, and to move the tag of a version.
func (c *Client) PushBundle(ctx context.Context, from BundleSource, reference string) (string, error) {
	return c.PushBundleWith(ctx, from, reference, PushOptions{})
}

// PushBundleWith is PushBundle with options.
func (c *Client) PushBundleWith(ctx context.Context, from BundleSource, reference string, options PushOptions) (string, error) {
	return run(c, noInputs, func(call *call) (string, error) {
		bundle, err := from.open(ctx, call.fetcher)
		if err != nil {
			return "", err
		}
		files, err := bundle.ForPublishing(ctx)
		if err != nil {
			return "", err
		}
		call.warnIfMistagged(bundle, reference)
		packed, err := oci.Pack(oci.BundleType, files, bundle.Annotations(files))
		if err != nil {
			return "", bundle.Wrap(err)
		}
		if _, err := fetch.Destination(reference, bundle.Version); err != nil {
			return "", err
		}
		var report *validate.Report
		loaded, err := call.loadBOM(ctx)
		if err == nil {
			report, err = conformance.CheckBundle(ctx, call.generator(loaded), bundle, conformance.BundleOptions{Quick: true})
		}
		if err := call.admit(bundle.Name, report, err, options); err != nil {
			return "", err
		}
		return call.fetcher.Push(ctx, packed, reference, bundle.Version, options.Force)
	})
}

// warnIfMistagged warns of a tag that is the version of another release than the bundle's.
func (c *call) warnIfMistagged(bundle *resolve.Bundle, reference string) {
	ref, err := source.Reference(reference, bundle.Version)
	if err != nil {
		return // the push reports it
	}
	tagged, err := label.ParseVersion(ref.Reference)
	if err == nil && tagged.Prerelease() == "" && !label.SameVersion(ref.Reference, bundle.Version) {
		c.notify.Warnf("the tag is %s, but the bundle's version is %s", ref.Reference, bundle.Version)
	}
}

// admit refuses to publish what has failed its check, or could not be checked. With Force it only warns.
func (c *call) admit(name string, report *validate.Report, err error, options PushOptions) error {
	switch {
	case err != nil:
		err = fmt.Errorf("%s could not be checked: %w", name, err)
	case report.Passed:
		return nil
	default:
		report.Warnings = 0
		report.Findings = slices.DeleteFunc(report.Findings, func(finding validate.Finding) bool { return finding.Level != validate.Error })
		err = fmt.Errorf("%s fails its check: %w", name, &validate.FailedError{Report: report})
	}
	if options.Force {
		c.notify.Warnf("%s", message.ForCommandLine(err))
		return nil
	}
	return message.WithHint(err, message.Hint{
		CommandLine: "nothing was published; correct that, or pass --force",
		API:         "nothing was published; correct that, or set Force",
	})
}
