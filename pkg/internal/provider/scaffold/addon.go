package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

var yttComment = regexp.MustCompile(`(?m)(^|\s)#@`)

// AddonManifest returns a manifest as a file of resources/, and whether it holds a Secret. file is its name in messages.
func AddonManifest(file string, data []byte) (text []byte, hasSecret bool, err error) {
	text, err = fileset.DecodeText(file, data)
	if err != nil {
		return nil, false, err
	}
	roots, err := yamldoc.Read(file, text)
	if err = cmp.Or(err, yamldoc.CheckSlips(file, roots)); err != nil {
		return nil, false, err
	}
	objects, err := manifest.FromNodes(file, roots, nil)
	switch {
	case err != nil:
		return nil, false, err
	case len(objects) == 0:
		return nil, false, fmt.Errorf("%s has no objects", file)
	// ytt would run such a comment, and does not read all of JSON's escapes.
	case yttComment.Match(text), json.Valid(text):
		text, err = manifest.Encode(objects)
	}
	return text, slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret }), err
}

// AddonFile is where Addon puts the manifests.
const AddonFile = layout.ResourcesDir + "manifest.yaml"

// Addon returns an overlay bundle that puts some results of AddonManifest into each cluster.
func Addon(name, version string, manifests [][]byte) (fileset.Set, error) {
	_, err := label.ParseVersion(version)
	if err = errors.Join(label.Check(name), err); err != nil {
		return nil, err
	}
	if label.TypeOf(name) != label.Overlay {
		return nil, fmt.Errorf("%s: an add-on is an overlay bundle, so its name starts with overlay-", name)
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
	return fileset.Set{
		bundle.ProviderFile: fileset.Bytes(metadata), AddonFile: fileset.Bytes(bytes.Join(manifests, []byte("\n---\n"))),
	}, nil
}
