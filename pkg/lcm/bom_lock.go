package lcm

import "context"

// LockOptions say which pins LockBOM writes.
type LockOptions struct {
	// Update moves the file's existing pins to what their tags now name.
	Update bool
}

// LockBOM pins every image, release, base and include of the BOM that AddProvider edits. An included
// entry that lacks a pin is copied into the file with one. It returns the entries that it changed,
// also beside the error for those that could not be fetched.
func (c *Client) LockBOM(ctx context.Context, options LockOptions) ([]Provider, error) {
	return run(c, noInputs, func(call *call) ([]Provider, error) {
		changed, err := call.editor().Lock(ctx, options.Update)
		return convertAll(changed, publicProvider), err
	})
}
