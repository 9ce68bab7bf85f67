package folder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Layout says which files a folder has.
type Layout string

// The layouts.
const (
	Plain  Layout = "plain"
	GitOps Layout = "gitops"
)

func (l Layout) check() error {
	if !slices.Contains([]Layout{"", Plain, GitOps}, l) {
		return fmt.Errorf("the layout %q is neither plain nor gitops", l)
	}
	return nil
}

// Secrets says where a manifest's Secrets go.
type Secrets string

// The places for Secrets.
const (
	Inline   Secrets = "inline"
	Separate Secrets = "separate"
	SOPS     Secrets = "sops"
	Omit     Secrets = "omit"
)

func (s Secrets) check() error {
	if !slices.Contains([]Secrets{"", Inline, Separate, SOPS, Omit}, s) {
		return fmt.Errorf("the place for Secrets, %q, is none of inline, separate, sops and omit", s)
	}
	return nil
}

// A Shape says how a manifest is changed before it is written.
type Shape struct {
	Layout        Layout
	HashTemplates bool
	Secrets       Secrets
}

// Apply changes a cluster's objects in place, and returns those to write.
func (s Shape) Apply(objects []*manifest.Object, traits contract.Traits) []*manifest.Object {
	if s.HashTemplates || s.Layout == GitOps {
		contract.HashTemplates(objects, traits)
	}
	if s.Layout == GitOps {
		markNeeded(objects)
	}
	if s.Secrets == Omit {
		return slices.DeleteFunc(objects, isSecret)
	}
	return objects
}

func isSecret(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret }

// GuardsSecrets reports whether the user expects no secret in the files of other objects than Secrets.
func (s Shape) GuardsSecrets() bool {
	return s.Secrets != Inline && (s.Secrets != "" || s.Layout == GitOps)
}

// Options say what a folder is to hold.
type Options struct {
	Dir string
	// Shape has only what the user gave. The folder remembers the rest.
	Shape
	// Fleet is the file that names the clusters, or "" for a single one.
	Fleet string
	// IsPartial says that the run gives only some of that file's clusters, so it cannot tell which have left.
	IsPartial bool
	// Check only compares. Prune deletes the files of the clusters that have left the fleet.
	Check, Prune bool
	// Inputs are never written or deleted.
	Inputs fileset.Inputs
	Notify *message.Notifier
}

// over returns the shape for a folder that has an index.
func (o Options) over(x *index, hasEncrypted bool) (Shape, error) {
	shape := Shape{
		Layout: cmp.Or(o.Layout, x.Layout, Plain), HashTemplates: o.HashTemplates || x.HashTemplates, Secrets: cmp.Or(o.Secrets, x.Secrets),
	}
	if shape.Secrets == Separate && x.Secrets == SOPS {
		shape.Secrets = SOPS
	}
	switch {
	case shape.Layout == Plain && x.Layout == GitOps:
		return shape, fmt.Errorf("%s has the layout gitops, and another would replace its machines; use another folder", o.Dir)
	case hasEncrypted && shape.Secrets == Inline:
		return shape, fmt.Errorf("%s has encrypted Secrets, which would become plain text; if you want that, decrypt them first", o.Dir)
	case hasEncrypted && o.Secrets == Omit && x.Secrets != Omit && !o.Prune:
		return shape, message.WithHint(fmt.Errorf("%s has encrypted Secrets, which would be deleted", o.Dir),
			message.Hint{CommandLine: "if you want that, pass --prune", API: "if you want that, set Prune"})
	}
	return shape, nil
}

// errUnplaced says that a folder for Git would get Secrets, and that the user has not said in which form.
var errUnplaced = message.WithHint(errors.New("there are Secrets, and a folder for Git would hold them in plain text"), message.Hint{
	CommandLine: "say once where they go, with --secrets sops, separate, omit or inline",
	API:         "say once where they go, in Secrets",
})
