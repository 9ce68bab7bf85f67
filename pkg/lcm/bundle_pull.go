package lcm

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// PullBundle writes the files of oci://REF, or of any other source but a path, to a new or empty folder.
func (c *Client) PullBundle(ctx context.Context, reference, dir string) error {
	return perform(c, noInputs, func(call *call) error {
		if source.IsPath(reference) {
			return fmt.Errorf("%s: want a reference such as oci://HOST/REPOSITORY:TAG", reference)
		}
		content, err := call.fetcher.Open(ctx, fetch.Request{Source: reference})
		if err != nil {
			return err
		}
		files, err := content.WholeFiles()
		if err != nil {
			return err
		}
		if err := resolve.CheckIsBundle(files, reference); err != nil {
			return err
		}
		if err := files.WriteTo(ctx, dir); err != nil {
			return err
		}
		if name := content.Annotations[oci.NameAnnotation]; name != "" {
			call.notify.Stepf("Wrote %s %s to %s.", name, content.Annotations[oci.VersionAnnotation], dir)
		}
		return nil
	})
}
