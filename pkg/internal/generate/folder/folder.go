// Package folder writes a fleet's manifests to a folder, as plain files or for Flux and Argo CD.
package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const (
	plainSuffix   = ".yaml"
	secretsSuffix = ".secrets.yaml"
)

// A Shape says how a manifest is changed before it is written.
type Shape struct {
	HashTemplates, OmitSecrets bool
}

// Apply changes a cluster's objects in place, and returns those to write.
func (s Shape) Apply(objects []*manifest.Object, traits contract.Traits) []*manifest.Object {
	if s.HashTemplates {
		contract.HashTemplates(objects, traits)
	}
	if s.OmitSecrets {
		return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret })
	}
	return objects
}

// Options say what a folder is to hold.
type Options struct {
	Dir string
	Shape
	GitOps, SeparateSecrets bool
	// Check only compares. Prune deletes lcm's own files that the fleet does not give.
	Check, Prune bool
	// Inputs are never written or deleted.
	Inputs fileset.Inputs
	Notify *message.Notifier
}

// A File is one that the folder gets or loses. Name is "" unless it is one cluster's.
type File struct {
	Name, Namespace, Path string
	// Changed is false for a file that had this content already. Removed marks one that the fleet does not give.
	Changed, Removed bool
}

// A Folder gathers files, which are all written or none. Add is safe for concurrent use.
type Folder struct {
	Options
	// stage is nil for a check.
	stage *fileset.Stage

	mu sync.Mutex
	// given holds the relative path of each file.
	given map[string]bool
}

// Open prepares a folder, which the caller must Close.
func Open(ctx context.Context, options Options) (f *Folder, err error) {
	f = &Folder{Options: options, given: map[string]bool{}}
	f.HashTemplates = f.HashTemplates || f.GitOps
	if !f.Check {
		f.stage, err = fileset.NewStage(ctx, options.Dir, options.Inputs)
	}
	return f, err
}

// Close drops what was not committed.
func (f *Folder) Close() {
	if f.stage != nil {
		f.stage.Close()
	}
}

// A document is one object as YAML.
type document struct {
	key  manifest.Key
	text []byte
	// private says that it may hold a secret value.
	private bool
}

// A Cluster is one that was added to a folder.
type Cluster struct {
	namespace, name string
	// documents wait until it is known which are shared. In the plain layout files are staged at once.
	documents []document
	files     []File
}

// Add takes a cluster's objects. private says that a secret value went into them.
func (f *Folder) Add(namespace, name string, objects []*manifest.Object, private bool) (c *Cluster, err error) {
	c = &Cluster{namespace: namespace, name: name}
	for i, object := range objects {
		text, err := manifest.Encode(objects[i : i+1])
		if err != nil {
			return nil, err
		}
		c.documents = append(c.documents, document{key: object.Key(), text: text, private: private || object.GroupKind() == kinds.Secret})
	}
	if !f.GitOps {
		c.files, err = f.putDocuments(File{Name: name, Namespace: namespace}, filepath.Join(namespace, name), c.documents)
		c.documents = nil
	}
	return c, err
}

// putDocuments writes STEM.yaml, and STEM.secrets.yaml if Secrets are kept apart.
func (f *Folder) putDocuments(file File, stem string, documents []document) (files []File, err error) {
	for _, suffix := range []string{plainSuffix, secretsSuffix} {
		var texts [][]byte
		private := false
		for _, d := range documents {
			if apart := f.SeparateSecrets && d.key.GroupKind == kinds.Secret; apart == (suffix == secretsSuffix) {
				texts, private = append(texts, d.text), private || d.private
			}
		}
		if len(texts) > 0 {
			written, err := f.put(file, stem+suffix, bytes.Join(texts, []byte("---\n")), private)
			if err != nil {
				return nil, err
			}
			files = append(files, written)
		}
	}
	return files, nil
}

func (f *Folder) put(file File, relative string, data []byte, private bool) (File, error) {
	file.Path = filepath.Join(f.Dir, relative)
	f.mu.Lock()
	taken := f.given[relative]
	f.given[relative] = true
	f.mu.Unlock()
	// A cluster NAME.secrets collides with the Secrets of NAME. The caller reports two clusters of one name.
	if taken && f.SeparateSecrets {
		return file, fmt.Errorf("two clusters would write %s; rename one", file.Path)
	}
	if f.GitOps {
		data = append([]byte(header), data...)
	}
	var present []byte
	var err error
	if f.Check || f.SeparateSecrets {
		present, err = os.ReadFile(file.Path)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return file, err
	case f.Check && isEncrypted(present):
		f.Notify.Warnf("%s%s is encrypted, so it was not compared", message.NotePrefix, file.Path)
		return file, nil
	case f.Check:
		// Git may check files out with other line ends.
		file.Changed = !bytes.Equal(unixLines(present), data)
		return file, nil
	case isEncrypted(present):
		f.Notify.Warnf("%s was encrypted and is now plain text; encrypt it again before you commit", file.Path)
	}
	file.Changed, err = f.stage.Put(relative, data, private)
	return file, err
}

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

func isEncrypted(data []byte) bool { return bytes.Contains(data, []byte("ENC[AES256_GCM,")) }

// Commit writes the folder, unless this is a check, and lists its files.
func (f *Folder) Commit(clusters []*Cluster) (files []File, err error) {
	if f.GitOps {
		files, err = f.putGitOps(clusters)
	} else {
		for _, c := range clusters {
			files = append(files, c.files...)
		}
	}
	var stale []string
	if err == nil && (f.GitOps || f.Check || f.Prune) {
		stale, err = f.stale()
	}
	if err != nil {
		return nil, err
	}
	var kept, removed []string
	for _, relative := range stale {
		if f.Prune || f.Check || f.GitOps && f.isReplaced(relative) {
			removed = append(removed, relative)
		} else {
			kept = append(kept, relative)
			f.Notify.Warnf("the fleet does not give %s, which stays until you pass --prune", filepath.Join(f.Dir, relative))
		}
	}
	if err := f.checkUnprotected(removed); err != nil {
		return nil, err
	}
	if f.GitOps {
		lists, err := f.putKustomizations(kept)
		if err != nil {
			return nil, err
		}
		files = append(files, lists...)
	}
	// A stale kustomization that was just written again stays.
	removed = slices.DeleteFunc(removed, func(relative string) bool { return f.given[relative] })
	for _, relative := range removed {
		files = append(files, File{Namespace: namespaceOf(relative), Path: filepath.Join(f.Dir, relative), Changed: true, Removed: true})
	}
	if f.Check {
		return files, nil
	}
	if err := f.stage.Commit(); err != nil {
		return nil, err
	}
	return files, f.remove(removed)
}
