package edit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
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
	if err := file.checkComments(resolved.Source); err != nil {
		return nil, err
	}
	var named []string
	edited := false
	inline := func(key string) (string, error) {
		edited = true
		path, err := source.Resolve(filepath.Dir(resolved.Source), key)
		if err != nil {
			return "", err
		}
		return resolved.Fetcher.ReadKey(path)
	}
	for i, include := range file.BOM.Spec.Include {
		if tagged, _ := source.Unpin(include); tagged != source.BuiltinBOM {
			named = append(named, include)
		}
		inlined, err := resolve.MapKeys(bom.Entry{Verify: file.BOM.Spec.IncludeVerify[include]}, inline)
		if err != nil {
			return nil, err
		}
		putVerify(file.include(i), inlined.Verify)
	}
	for _, entry := range file.ownEntries() {
		inlined, err := resolve.MapKeys(entry, inline)
		if err != nil {
			return nil, err
		}
		node := file.entryNode(entry.Name)
		set(node, "publicKey", inlined.PublicKey)
		putVerify(node, inlined.Verify)
		named = append(named, entry.Source)
		if entry.Base != nil && entry.Base.Source != "" {
			named = append(named, entry.Base.Source)
		}
		if entry.Base != nil {
			putVerify(child(node, "base", yaml.MappingNode), inlined.Base.Verify)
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

// checkComments refuses a secret that was commented out, since the file is published with its comments.
func (f *File) checkComments(name string) (err error) {
	yamldoc.Walk(f.document, func(node *yaml.Node) {
		for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
			layer, _ := values.ParseFile(name, []byte(strings.TrimLeft(line, "# "))) // most comments are no values
			for _, value := range layer {
				if value != nil && value.HoldsSecret() && !strings.Contains(value.Key+value.Text, " ") {
					err = cmp.Or(err, fmt.Errorf("nothing was published: a comment in %s holds a secret in %s; delete it", name, value.Key))
				}
			}
		}
	})
	return err
}
