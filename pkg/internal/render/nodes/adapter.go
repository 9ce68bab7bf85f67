// Package nodes gives settings that name no provider to the machines of a manifest. Adapters, which are data in bundles,
// write them in each kind's own fields. The code that runs them is the Starlark in lib/, which overlays load as @lcm:nodes.star.
package nodes

import (
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/providers"
)

//go:embed lib job.yaml examples.json
var embedded embed.FS

// Features is the built-in bundle whose adapters serve the kinds for which no other bundle has one.
const Features = "overlay-features"

// AnyKind stands for every kind that has no adapter.
const AnyKind = "*"

// An Adapter is a Starlark file of a bundle.
type Adapter struct {
	Bundle, File string
	// IsBuiltin says that it is part of lcm itself.
	IsBuiltin bool
	// files returns it with those that it names.
	files func() ([]ytt.File, error)
}

// Adapters holds an adapter for each of some kinds, which are named without the suffix Template.
type Adapters map[string]*Adapter

// Of returns the adapters that a bundle declares. It reads none of them yet.
func Of(name string, spec bundle.Spec, files fileset.Set, isBuiltin bool) Adapters {
	adapters := Adapters{}
	for file, kinds := range spec.Adapters {
		adapter := &Adapter{Bundle: name, File: file, IsBuiltin: isBuiltin}
		adapter.files = sync.OnceValues(func() ([]ytt.File, error) { return yttplan.Module(name, files, file) })
		for _, kind := range kinds {
			adapters[kind] = adapter
		}
	}
	return adapters
}

// Builtin returns the adapters of the Features that lcm embeds.
var Builtin = sync.OnceValue(func() Adapters {
	// Tests read every embedded file, so none of this fails.
	all, _ := fileset.FromFS(providers.FS)
	files := all.Sub(Features + "/")
	data, _ := files.Read(bundle.ProviderFile)
	metadata, _ := bundle.ParseProvider(bundle.ProviderFile, data)
	return Of(Features, metadata.Spec, files, true)
})

var driver = sync.OnceValue(func() (files []ytt.File) {
	entries, _ := embedded.ReadDir("lib")
	for _, entry := range entries {
		data, _ := embedded.ReadFile("lib/" + entry.Name())
		files = append(files, ytt.File{Name: ytt.OwnLibrary + entry.Name(), Data: data, Mark: ytt.Library})
	}
	return files
})

// Library returns the files that let a template load @lcm:nodes.star with these adapters. Each bundle becomes a private
// library, so that its paths mean what they do in the bundle.
func (a Adapters) Library() (yttplan.Library, error) {
	library := yttplan.Library{Files: slices.Clone(driver()), IsBuiltin: true}
	var loads, entries string
	names, mounted := map[*Adapter]string{}, map[string]bool{}
	for _, kind := range slices.Sorted(maps.Keys(a)) {
		adapter := a[kind]
		if names[adapter] == "" {
			files, err := adapter.files()
			if err != nil {
				return library, err
			}
			for _, file := range files {
				file.Name = path.Join(ytt.OwnLibrary, "_ytt_lib", adapter.Bundle, file.Name)
				if !mounted[file.Name] {
					library.Files, mounted[file.Name] = append(library.Files, file), true
				}
			}
			names[adapter] = fmt.Sprintf("adapter%d", len(names))
			loads += fmt.Sprintf("load(%q, %s=\"configure\")\n", "@"+adapter.Bundle+":"+adapter.File, names[adapter])
			library.IsBuiltin = library.IsBuiltin && adapter.IsBuiltin
		}
		entries += fmt.Sprintf("%q: %s, ", kind, names[adapter])
	}
	var machinePaths []string
	for _, at := range contract.InfrastructurePaths {
		machinePaths = append(machinePaths, at.String())
	}
	paths, _ := json.Marshal(machinePaths) // they are text
	index := fmt.Appendf(nil, "%sadapters = {%s}\nmachine_paths = %s\n", loads, entries, paths)
	library.Files = append(library.Files, ytt.File{Name: ytt.OwnLibrary + "adapters.star", Data: index, Mark: ytt.Library})
	return library, nil
}
