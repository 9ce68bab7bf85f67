package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

// LockOptions say which pins LockBOM writes.
type LockOptions struct {
	// Update moves the file's existing pins to what their tags now name, and to this lcm's built-in bundles.
	Update bool
	// Images also pins the container images that ListImages gives.
	Images bool
}

// LockBOM pins every bundle, base and include of the BOM that AddProvider edits, other than folders and files. An included entry
// that lacks a pin gets one in the file. It returns the entries that it changed, also beside the error for those that could not
// be fetched.
func (c *Client) LockBOM(ctx context.Context, options LockOptions) ([]Provider, error) {
	return run(c, noInputs, func(call *call) ([]Provider, error) {
		changed, err := call.editor().Lock(ctx, edit.LockOptions{
			Update: options.Update, Images: options.Images,
			ListImages: func(locked *resolve.BOM) ([]string, error) {
				return pullableImages(ctx, call.generator(locked), call.inputs.Sources, nil)
			},
		})
		return convertAll(changed, publicProvider), err
	})
}
