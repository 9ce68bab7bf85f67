package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// stale returns lcm's own files that the fleet does not give.
func (f *Folder) stale() (found []string, err error) {
	root := os.DirFS(f.Dir)
	for _, pattern := range []string{"*.yaml", "[a-z0-9]*/*.yaml"} {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			relative := filepath.FromSlash(name)
			if !f.given[relative] && f.Inputs.CheckOutput(filepath.Join(f.Dir, relative)) == nil && f.isOwn(relative) {
				found = append(found, relative)
			}
		}
	}
	slices.Sort(found)
	return found, nil
}

// isOwn reports whether lcm wrote a file. One of the plain layout has no header, so it must hold the Cluster that its path
// names, exactly as lcm writes YAML. A file of Secrets may be encrypted, so it goes by the file beside it.
func (f *Folder) isOwn(relative string) bool {
	if stem, isSecrets := strings.CutSuffix(relative, secretsSuffix); isSecrets {
		plain := stem + plainSuffix
		handlesSecrets := f.GitOps || f.SeparateSecrets || f.OmitSecrets
		if filepath.Base(stem) == sharedStem || f.given[plain] && handlesSecrets || !f.given[plain] && f.isOwn(plain) {
			return true
		}
	}
	data, err := fileset.ReadFile(filepath.Join(f.Dir, relative))
	if err != nil {
		return false
	}
	data = unixLines(data)
	if bytes.HasPrefix(data, []byte(header)) {
		return true
	}
	objects, err := manifest.Parse(relative, data, nil)
	if err != nil {
		return false
	}
	name := strings.TrimSuffix(filepath.Base(relative), plainSuffix)
	key := manifest.Key{GroupKind: kinds.Cluster, Namespace: namespaceOf(relative), Name: name}
	holdsCluster := slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.Key() == key })
	again, err := manifest.Encode(objects)
	return holdsCluster && err == nil && bytes.Equal(again, data)
}

// checkUnprotected refuses to prune the file of an object with deletion protection. A check prunes nothing.
func (f *Folder) checkUnprotected(pruned []string) error {
	var faults []error
	for _, relative := range pruned {
		if f.Check || f.given[relative] || f.isReplaced(relative) {
			continue
		}
		path := filepath.Join(f.Dir, relative)
		data, err := fileset.ReadFile(path)
		if err != nil {
			return err
		}
		objects, _ := manifest.Parse(path, data, nil) // an encrypted file of Secrets need not parse
		for _, object := range objects {
			if contract.IsProtected(object) {
				faults = append(faults, fmt.Errorf("%s in %s is %w, so nothing was written; "+
					"first generate it without DELETION_PROTECTION, and apply that", object, path, contract.ErrProtected))
			}
		}
	}
	return errors.Join(faults...)
}

// remove deletes files, and the namespaces' folders that this empties.
func (f *Folder) remove(files []string) error {
	for _, relative := range files {
		if err := os.Remove(filepath.Join(f.Dir, relative)); err != nil {
			return err
		}
		if namespace := namespaceOf(relative); namespace != "" {
			dir := filepath.Join(f.Dir, namespace)
			if info, err := os.Lstat(dir); err == nil && info.IsDir() {
				_ = os.Remove(dir) // it fails while the folder holds anything
			}
		}
	}
	return nil
}
