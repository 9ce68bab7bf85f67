package scaffold

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

var yttComment = regexp.MustCompile(`(?m)(^|\s)#@`)

// Addon returns an overlay bundle that puts a manifest into each cluster. file is the manifest's name in messages.
func Addon(name, version, file string, data []byte) (fileset.Set, error) {
	_, err := label.ParseVersion(version)
	if err = errors.Join(label.Check(name), err); err != nil {
		return nil, err
	}
	if label.TypeOf(name) != label.Overlay {
		return nil, fmt.Errorf("%s: an add-on is an overlay bundle, so its name starts with overlay-", name)
	}
	text, err := fileset.DecodeText(file, data)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse(file, text, nil)
	switch {
	case err != nil:
		return nil, err
	case len(objects) == 0:
		return nil, fmt.Errorf("%s has no objects", file)
	// ytt would run such a comment, so the manifest is written without its comments.
	case yttComment.Match(text):
		text, err = manifest.Encode(objects)
	}
	metadata := fmt.Appendf(nil, `apiVersion: lcm/v1
kind: Provider
metadata:
  name: %s
spec:
  version: %s
  description: The add-on %s
  # Every cluster gets the add-on. To make it optional, name a variable that turns it on.
  # activatedBy: [ENABLE_IT]
`, name, version, label.Short(name))
	return fileset.Set{bundle.ProviderFile: fileset.Bytes(metadata), layout.ResourcesDir + "manifest.yaml": fileset.Bytes(text)}, err
}
