package folder

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// find reads which objects the shared files have, and those of some clusters. It gives each of these its documents.
func (f *Folder) find(clusters []*Cluster) error {
	var entries []entry
	for _, e := range f.old {
		if e.Cluster == "" && path.Base(e.Path) != kustomization {
			entries = append(entries, e)
		}
	}
	for _, c := range clusters {
		entries = append(entries, f.entriesOf(c)...)
	}
	lists, err := syncx.Map(syncx.Cores(), entries, func(e entry) (documents []document, _ error) {
		objects, err := f.objectsIn(e.Path)
		info, statErr := os.Stat(f.path(e.Path))
		private := statErr == nil && info.Mode().Perm()&0o044 == 0
		for _, object := range objects {
			documents = append(documents, document{key: object.Key(), home: e.Path, private: private, isMarked: isMarked(object)})
		}
		return documents, err
	})
	if err != nil {
		return err
	}
	f.found = map[string][]document{}
	for i, e := range entries {
		f.found[e.Path] = lists[i]
	}
	for _, c := range clusters {
		for _, e := range f.entriesOf(c) {
			c.documents = append(c.documents, f.found[e.Path]...)
		}
		c.documents = append(c.documents, f.sharedBy(c)...)
	}
	return nil
}

// shareName is an object's name in the index.
func shareName(key manifest.Key) string {
	return path.Join(key.GroupKind.String(), key.Namespace, key.Name)
}

// sharedBy returns the objects in shared files that a cluster which was found uses. If that is unknown, it may use all in its reach.
func (f *Folder) sharedBy(c *Cluster) (documents []document) {
	namespaces := []string{"", c.namespace}
	for _, name := range c.origin.Shares {
		namespaces = append(namespaces, strings.Split(name+"/", "/")[1])
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		for _, name := range []string{sharedStem + plainSuffix, sharedStem + secretsSuffix, namespaceStem + plainSuffix} {
			for _, d := range f.found[path.Join(namespace, name)] {
				if slices.Contains(c.origin.Shares, shareName(d.key)) || c.origin.Adopted && d.key.GroupKind != kinds.Namespace {
					documents = append(documents, d)
				}
			}
		}
	}
	return documents
}

// textOf returns an object of a present file in plain text. given has what this run gives.
func (f *Folder) textOf(ctx context.Context, d document, given map[manifest.Key]document) ([]byte, error) {
	texts, err := f.texts.Get(d.home, func() (map[manifest.Key][]byte, error) { return f.readTexts(ctx, d.home, given) })
	if err == nil && texts[d.key] == nil {
		err = fmt.Errorf("the names in %s are encrypted, so Flux cannot apply it; decrypt it, and let lcm encrypt it", f.path(d.home))
	}
	return texts[d.key], err
}

func (f *Folder) readTexts(ctx context.Context, relative string, given map[manifest.Key]document) (map[manifest.Key][]byte, error) {
	data, err := f.read(relative)
	if err != nil {
		return nil, err
	}
	texts := map[manifest.Key][]byte{}
	var objects []*manifest.Object
	if isEncrypted(data) {
		// If this run gives the very same Secrets, that takes no key.
		var same []document
		for _, d := range f.found[relative] {
			same, texts[d.key] = append(same, given[d.key]), given[d.key].text
		}
		if e := f.old[relative]; e.vouchesFor(data) && e.Hash == secret.Hash(content(same), relative) {
			return texts, nil
		}
		clear(texts)
		if objects, err = f.decrypt(ctx, relative, data); err != nil {
			return nil, fmt.Errorf("clusters that this run does not give use Secrets in %s, which it would change; "+
				"generate them in one fleet, or give sops the key: %w", f.path(relative), err)
		}
	} else if objects, err = manifest.Parse(f.path(relative), data, nil); err != nil {
		return nil, err
	}
	for i, object := range objects {
		if texts[object.Key()], err = manifest.Encode(objects[i : i+1]); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// checkAgree refuses to change an object that a cluster has which this run does not give. Its machines could be replaced.
func (f *Folder) checkAgree(ctx context.Context, kept []*Cluster, given map[manifest.Key]document) error {
	isChecked := map[manifest.Key]bool{}
	for _, c := range kept {
		for _, d := range c.documents {
			if given[d.key].text == nil || isChecked[d.key] {
				continue
			}
			isChecked[d.key] = true
			present, err := f.textOf(ctx, d, given)
			if err != nil {
				return err
			}
			if !sameButForMarks(present, given[d.key].text) {
				advice := "generate both in one fleet, or put them in different namespaces"
				if f.IsPartial && c.origin.Fleet == f.fleet {
					advice = "select that cluster too"
				}
				return fmt.Errorf("%s would change, and cluster %s uses it too, so nothing was written; %s", d.key, c, advice)
			}
		}
	}
	return nil
}

// checkRestAgrees is checkAgree for a partial run in the plain layout, where each cluster's file has its own copy of a
// shared object. Two copies that differ would undo each other.
func (f *Folder) checkRestAgrees(ctx context.Context, clusters, kept []*Cluster) error {
	if !f.IsPartial {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(kept), func(c *Cluster) bool { return c.origin.Fleet != f.fleet })
	if err := f.find(rest); err != nil {
		return err
	}
	return f.checkAgree(ctx, rest, latestOf(clusters))
}
