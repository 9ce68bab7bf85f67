package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// PushBundle publishes a bundle, with its base folded in, to oci://REF and returns oci://REF@DIGEST.
// The same files always give the same digest. A reference without a tag gets the version. It warns of a
// bundle that fails its check, and of a tag that moves.
func (c *Client) PushBundle(ctx context.Context, from BundleSource, reference string) (string, error) {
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
		call.warnIfFaulty(ctx, bundle)
		return call.fetcher.Push(ctx, packed, reference, bundle.Version)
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

// warnIfFaulty warns of a bundle that fails its check.
func (c *call) warnIfFaulty(ctx context.Context, bundle *resolve.Bundle) {
	var report *validate.Report
	loaded, err := c.loadBOM(ctx)
	if err == nil {
		report, err = conformance.CheckBundle(ctx, c.generator(loaded), bundle, conformance.BundleOptions{Quick: true})
	}
	switch {
	case err != nil:
		c.notify.Warnf("%s could not be checked: %s", bundle.Name, message.ForCommandLine(err))
	case !report.Passed:
		c.notify.Warnf("%s fails its check with %s; see them with `lcm bundle check %s`",
			bundle.Name, message.Count(report.Errors, "error"), bundle.Source)
	}
}
