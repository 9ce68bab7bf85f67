package edit

import (
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ForRegistry returns a BOM's own file with its public keys inline. It refuses one that names local paths, or holds a secret.
func ForRegistry(resolved *resolve.BOM) ([]byte, error) {
	if resolved.Copy != nil {
		return nil, fmt.Errorf("%s is a copy, whose bundles must travel with it; use `lcm bom copy`", resolved.Source)
	}
	if err := resolved.CheckPublic(); err != nil {
		return nil, err
	}
	file, err := Parse(resolved.Source, resolved.Text)
	if err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Clone(file.BOM.Spec.Include), func(include string) bool { return include == source.BuiltinBOM })
	edited := false
	for _, entry := range file.ownEntries() {
		named = append(named, entry.Source)
		if entry.Base != nil && entry.Base.Source != "" {
			named = append(named, entry.Base.Source)
		}
		if entry.PublicKey != "" && !source.IsPEM(entry.PublicKey) {
			entry.PublicKey, err = resolved.Fetcher.ReadKey(resolved.Get(entry.Name).PublicKey)
			if err != nil {
				return nil, err
			}
			file.Put(entry)
			edited = true
		}
	}
	if index := slices.IndexFunc(named, source.IsPath); index >= 0 {
		return nil, fmt.Errorf("%s names the local path %s, which a BOM in a registry cannot; "+
			"push that first, or carry everything with `lcm bom copy`", resolved.Source, named[index])
	}
	if edited {
		return file.Bytes()
	}
	return resolved.Text, nil
}
