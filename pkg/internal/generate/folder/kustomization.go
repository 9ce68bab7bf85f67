package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// KustomizationNames are the files that kustomize looks for in a folder.
var KustomizationNames = []string{kustomization, "kustomization.yml", "Kustomization"}

const emptyKustomization = header + "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"

// putKustomizations lists the files of the new index, and unlists those that have left it. All other lines are the user's.
func (f *Folder) putKustomizations() (files []File, err error) {
	if err := f.checkFirstKustomization(); err != nil {
		return nil, err
	}
	// A name maps to whether it is to be listed.
	changes := map[string]map[string]bool{"": {}}
	for _, relative := range slices.Concat(slices.Collect(maps.Keys(f.old)), slices.Collect(maps.Keys(f.next))) {
		_, stays := f.next[relative]
		namespace, name := namespaceOf(relative), path.Base(relative)
		if !stays && f.isAdopted && f.isLinked(relative) {
			continue
		}
		if changes[namespace] == nil {
			changes[namespace] = map[string]bool{}
		}
		if name != kustomization {
			changes[namespace][name] = stays
		}
	}
	// The top comes last, since it lists the folders that still have a kustomization.
	for _, namespace := range append(slices.Sorted(maps.Keys(changes))[1:], "") {
		e := entry{Path: path.Join(namespace, kustomization)}
		for _, name := range KustomizationNames {
			if other := path.Join(namespace, name); name != kustomization && f.exists(other) {
				return nil, fmt.Errorf("%s is not lcm's, and kustomize takes only one in a folder; move it away", f.path(other))
			}
		}
		present, err := f.read(e.Path)
		if err != nil {
			return nil, err
		}
		fresh, _, _ := editKustomization(e.Path, nil, changes[namespace]) // lcm's own text parses
		if _, err := f.claim(e, fresh); err != nil {
			return nil, err
		}
		data, count, err := editKustomization(f.path(e.Path), present, changes[namespace])
		if err != nil {
			return nil, err
		}
		if namespace != "" {
			changes[""][namespace] = count > 0
		}
		switch {
		case namespace != "" && count == 0:
			delete(f.next, e.Path)
		case bytes.Equal(data, present):
			files = append(files, f.keep(e))
		default:
			file, err := f.put(e, data, present, false)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// checkFirstKustomization refuses to begin listing a folder that has someone else's cluster. Flux applies all files of
// a folder without a kustomization, and would delete that cluster.
func (f *Folder) checkFirstKustomization() error {
	if f.exists(kustomization) || !f.exists("") {
		return nil
	}
	return fs.WalkDir(os.DirFS(f.Dir), ".", func(relative string, found fs.DirEntry, err error) error {
		_, isOwn := f.next[relative]
		_, wasOwn := f.old[relative]
		switch {
		case err != nil:
			return err
		case found.IsDir() && relative != "." && strings.HasPrefix(found.Name(), "."):
			return fs.SkipDir
		case isOwn, wasOwn, f.isInput(relative), path.Ext(relative) != ".yaml" && path.Ext(relative) != ".yml":
			return nil
		}
		objects, _ := f.objectsIn(relative) // what does not parse has no Cluster
		if cluster := contract.ClusterIn(objects); cluster != nil {
			return fmt.Errorf("%s has the cluster %s, which Flux would delete once a kustomization leaves it out; "+
				"move the file away for this run, and then put it back and list it", f.path(relative), cluster.GetName())
		}
		return nil
	})
}

// editKustomization adds and removes resources, and returns how many there then are.
func editKustomization(file string, present []byte, changes map[string]bool) (data []byte, count int, err error) {
	if len(bytes.TrimSpace(present)) == 0 {
		present = []byte(emptyKustomization)
	}
	var document yaml.Node
	if _, err := yamldoc.One(file, present); err != nil {
		return nil, 0, err
	}
	// Only the whole document has the comments before its first key.
	_ = yaml.Unmarshal(present, &document)
	var list *yaml.Node
	if len(document.Content) > 0 {
		list = yamldoc.Field(document.Content[0], "resources")
	}
	if list == nil || list.Kind != yaml.SequenceNode && !yamldoc.IsNull(list) {
		return nil, 0, fmt.Errorf("%s has no list of resources; restore it, or delete it", file)
	}
	before, isListed := len(list.Content), map[string]bool{}
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
		isListed[path.Clean(item.Value)] = true
		stays, isOwn := changes[path.Clean(item.Value)]
		return isOwn && !stays
	})
	isChanged := len(list.Content) < before
	for name, stays := range changes {
		if stays && !isListed[name] {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: name})
			isChanged = true
		}
	}
	if !isChanged {
		return present, len(list.Content), nil
	}
	// The order means nothing to kustomize, and a sorted list keeps two changes from meeting in a merge.
	slices.SortStableFunc(list.Content, func(a, b *yaml.Node) int { return strings.Compare(a.Value, b.Value) })
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", 0
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), len(list.Content), err
}
