// Package folder writes a fleet's manifests to a folder, as plain files or for Flux and Argo CD. An index says which files are
// lcm's, and it changes no other.
package folder

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

const (
	plainSuffix   = ".yaml"
	secretsSuffix = ".secrets.yaml"
)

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
	// fleet is Fleet as the index names it.
	fleet string
	// old has the entries of the index that was found, by their paths. isAdopted says that there was none.
	old       map[string]entry
	isAdopted bool
	// encrypts says that no new Secret is written in plain text.
	encrypts bool
	// found has the objects of each present file that was read, and placed marks those that the folder is to have.
	found  map[string][]document
	placed map[manifest.Key]bool
	// texts has the objects of each present file that was needed, in plain text.
	texts syncx.Memo[string, map[manifest.Key][]byte]

	mu sync.Mutex
	// next has the entries of the new index.
	next map[string]entry
}

// Open prepares a folder, which the caller must Close.
func Open(ctx context.Context, options Options) (f *Folder, err error) {
	if err := errors.Join(options.Layout.check(), options.Secrets.check()); err != nil {
		return nil, err
	}
	f = &Folder{Options: options, old: map[string]entry{}, next: map[string]entry{}}
	if !f.Check {
		if f.stage, err = fileset.NewStage(ctx, options.Dir, options.Inputs); err != nil {
			return nil, err
		}
	}
	if err := f.load(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) load() error {
	x, err := readIndex(f.Dir)
	if err != nil {
		return err
	}
	if f.isAdopted = x == nil; f.isAdopted {
		x = adopt(f.Dir)
	}
	hasEncrypted := false
	for _, e := range x.Files {
		f.old[e.Path] = e
		if e.holdsSecrets() && !hasEncrypted {
			present, _ := f.read(e.Path) // a file that cannot be read fails where it is needed
			hasEncrypted = isEncrypted(present)
		}
	}
	if f.Shape, err = f.over(x, hasEncrypted); err != nil {
		return err
	}
	f.encrypts = hasEncrypted || f.Secrets == SOPS
	f.fleet, err = fleetName(f.Dir, f.Fleet)
	return err
}

// Close drops what was not committed.
func (f *Folder) Close() {
	if f.stage != nil {
		f.stage.Close()
	}
}

func (f *Folder) path(relative string) string {
	return filepath.Join(f.Dir, filepath.FromSlash(relative))
}

// A document is one object.
type document struct {
	key manifest.Key
	// text is its YAML if this run gives it. Otherwise home is the present file that has it.
	text []byte
	home string
	// private says that it may hold a secret value. isMarked is known only of one that was found.
	private, isMarked bool
}

// A Cluster is one that was added to a folder, or that was found there.
type Cluster struct {
	namespace, name string
	// origin has the cluster's part of its files' entries.
	origin entry
	// documents wait until it is known which are shared. In the plain layout files are staged at once.
	documents []document
	files     []File
	// hasSecrets says that this run gives it a Secret.
	hasSecrets bool
}

func (c *Cluster) String() string { return c.namespace + "/" + c.name }

func (f *Folder) stem(c *Cluster) string { return path.Join(c.namespace, stemOf(c.name, f.Layout)) }

// Add takes a cluster's objects. private says that a secret value went into them.
func (f *Folder) Add(ctx context.Context, namespace, name string, objects []*manifest.Object, private bool) (*Cluster, error) {
	c := &Cluster{namespace: namespace, name: name, origin: entry{Cluster: name, Fleet: f.fleet}}
	// Generating one cluster alone does not take it out of its fleet.
	if f.fleet == "" {
		c.origin.Fleet = f.old[f.stem(c)+plainSuffix].Fleet
	}
	for i, object := range objects {
		text, err := manifest.Encode(objects[i : i+1])
		if err != nil {
			return nil, err
		}
		c.documents = append(c.documents, document{key: object.Key(), text: text, private: private || isSecret(object)})
		c.hasSecrets = c.hasSecrets || isSecret(object)
	}
	if f.Layout == GitOps {
		return c, nil
	}
	for _, d := range f.drafts(c.origin, f.stem(c), c.documents) {
		file, err := f.putDraft(ctx, d)
		if err != nil {
			return nil, err
		}
		c.files = append(c.files, file)
	}
	if !f.IsPartial {
		c.documents = nil
	}
	return c, nil
}

// A draft is a file with the objects that it is to have.
type draft struct {
	entry
	documents []document
}

// drafts returns STEM.yaml, and STEM.secrets.yaml if Secrets are kept apart.
func (f *Folder) drafts(origin entry, stem string, documents []document) []draft {
	plain, secrets := draft{entry: origin}, draft{entry: origin}
	plain.Path, secrets.Path, secrets.Shares = stem+plainSuffix, stem+secretsSuffix, nil
	for _, d := range documents {
		if d.key.GroupKind == kinds.Secret && (f.Secrets == Separate || f.Secrets == SOPS) || f.old[d.home].holdsSecrets() {
			secrets.documents = append(secrets.documents, d)
		} else {
			plain.documents = append(plain.documents, d)
		}
	}
	return slices.DeleteFunc([]draft{plain, secrets}, func(d draft) bool { return len(d.documents) == 0 })
}

// Commit writes the folder, unless this is a check, and lists its files.
func (f *Folder) Commit(ctx context.Context, clusters []*Cluster) (files []File, err error) {
	if f.Layout == GitOps && f.Secrets == "" && slices.ContainsFunc(clusters, func(c *Cluster) bool { return c.hasSecrets }) {
		return nil, errUnplaced
	}
	kept, dropped := f.sortOthers(clusters)
	if err := f.checkSameFleet(clusters, dropped); err != nil {
		return nil, err
	}
	if f.Layout == GitOps {
		files, err = f.putGitOps(ctx, clusters, kept, len(dropped) > 0)
	} else {
		files, err = f.keepPlain(clusters, kept), f.checkRestAgrees(ctx, clusters, kept)
	}
	if err == nil && !f.Check {
		err = f.checkDropped(dropped)
	}
	if err != nil {
		return nil, err
	}
	var removed []string
	for _, relative := range slices.Sorted(maps.Keys(f.old)) {
		if _, stays := f.next[relative]; !stays && f.mayRemove(relative) {
			removed = append(removed, relative)
			files = append(files, File{Namespace: namespaceOf(relative), Path: f.path(relative), Changed: true, Removed: true})
		}
	}
	if f.Check {
		return files, nil
	}
	x := index{Layout: f.Layout, HashTemplates: f.HashTemplates, Secrets: f.Secrets, Files: slices.Collect(maps.Values(f.next))}
	// The folder must go on encrypting even after a time without Secrets.
	if x.Secrets == Separate && slices.ContainsFunc(x.Files, func(e entry) bool { return e.Seal != "" }) {
		x.Secrets = SOPS
	}
	if _, err := f.stage.Put(indexName, x.encode(), false); err != nil {
		return nil, err
	}
	if err := f.stage.Commit(); err != nil {
		return nil, err
	}
	return files, f.remove(removed)
}

// keepPlain returns the files of the plain layout, and keeps the entries of the other clusters.
func (f *Folder) keepPlain(clusters, kept []*Cluster) (files []File) {
	for _, c := range clusters {
		files = append(files, c.files...)
	}
	for _, c := range kept {
		for _, e := range f.entriesOf(c) {
			f.next[e.Path] = e
		}
	}
	return files
}
