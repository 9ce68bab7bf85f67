package yttplan

import (
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// A Library is files that lcm adds to a pass, for it to load.
type Library struct {
	Files []ytt.File
	// IsBuiltin says that they are all part of lcm itself.
	IsBuiltin bool
}

// LoadsLibrary reports whether the pass loads a file of lcm's own library.
func (s *Source) LoadsLibrary() bool { return s.loadsLibrary() }

// With returns the pass with a library.
func (p *Pass) With(library Library) *Pass {
	with := *p
	with.job.Files, with.job.IsBuiltin = slices.Concat(p.job.Files, library.Files), p.job.IsBuiltin && library.IsBuiltin
	return &with
}

// Module returns a Starlark file of a bundle, with the files of its adapters/ and lib/ that it names.
func Module(name string, files fileset.Set, file string) ([]ytt.File, error) {
	if !files.Has(file) {
		return nil, fmt.Errorf("%s has no file %s%s", name, file, message.DidYouMean(file, files.Names()))
	}
	source, err := fromFiles(name, files, append(files.Under(layout.AdaptersDir), files.Under(layout.LibDir)...))
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(source.files, func(other ytt.File) bool { return other.Name == file })
	first := []ytt.File{source.files[at]}
	return withNamed(first, slices.Delete(source.files, at, at+1)), nil
}
