package resolve

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// Repin says which pins of a file's includes, and of their entries, hold.
type Repin int

const (
	// KeepPins holds to all, and refuses those of entries that the includes no longer have.
	KeepPins Repin = iota
	// DropStalePins passes over those instead.
	DropStalePins
	// RenewPins passes over all.
	RenewPins
)

// withPins returns an included provider with what an entry that is marked as included adds to it: pins, values and signers.
func (p *Provider) withPins(file string, top bom.Entry, repin Repin) (*Provider, error) {
	with := p.withValues(top)
	with.Components = cmp.Or(top.Components, p.Components)
	if top.PublicKey != "" || top.Verify != nil {
		with.PublicKey, with.Verify = top.PublicKey, top.Verify
	}
	own, given := *cmp.Or(p.Base, &bom.Base{}), *cmp.Or(top.Base, &bom.Base{})
	own.Verify = cmp.Or(given.Verify, own.Verify)
	agree := func(a, b string) bool { return a == "" || b == "" || isSamePlace(a, b) }
	switch {
	case repin == RenewPins:
	case p.Version == top.Version && isSamePlace(p.Source, top.Source) &&
		agree(p.Digest, top.Digest) && agree(own.Source, given.Source) && agree(own.Digest, given.Digest):
		with.Digest, with.Files = cmp.Or(p.Digest, top.Digest), cmp.Or(p.Files, top.Files)
		own.Source, own.Digest, own.Files = cmp.Or(own.Source, given.Source), cmp.Or(own.Digest, given.Digest),
			cmp.Or(own.Files, given.Files)
	case repin == KeepPins:
		return nil, staleError(file, top)
	}
	if own != (bom.Base{}) {
		with.Base = &own
	}
	return with, nil
}

func isSamePlace(a, b string) bool {
	if source.IsPath(a) && source.IsPath(b) {
		a, _ = filepath.Abs(a)
		b, _ = filepath.Abs(b)
	}
	return a == b
}

func staleError(file string, entry bom.Entry) error {
	err := fmt.Errorf("%s pins %s %s of an include, and the includes now have another one, or none", file, entry.Name, entry.Version)
	return message.WithHint(err, message.Hint{
		CommandLine: "follow them with `lcm bom lock`, or keep the entry by removing its field included",
		API:         "follow them with LockBOM, or keep the entry by removing its field included",
	})
}
