package folder

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// sortOthers returns the folder's clusters that this run does not give:
//
//	the cluster                              without Prune   with Prune
//	has left this fleet, or its is unknown   is kept         is dropped
//	is another fleet's, or no fleet's        is kept         is kept
//	has lost its file                        stays listed    is dropped
func (f *Folder) sortOthers(given []*Cluster) (kept, dropped []*Cluster) {
	isGiven, lostCluster := map[string]bool{}, map[string]bool{}
	for _, c := range given {
		isGiven[c.String()] = true
		earlier := f.old[f.stem(c)+plainSuffix].Fleet
		if earlier != "" && earlier != c.origin.Fleet && f.exists(earlier) {
			lostCluster[earlier] = true
			f.Notify.Warnf("cluster %s was generated from %s, and now belongs to %s", c, f.path(earlier), f.Fleet)
		}
	}
	for _, relative := range slices.Sorted(maps.Keys(f.old)) {
		e := f.old[relative]
		c := &Cluster{namespace: e.namespace(), name: e.Cluster, origin: e}
		// A link may lead into another folder of lcm's.
		if e.Cluster == "" || e.holdsSecrets() || isGiven[c.String()] || f.isAdopted && f.isLinked(relative) {
			continue
		}
		hasLeft := (e.Fleet == f.fleet || e.Adopted) && (f.fleet != "" || f.Prune)
		isLost := !f.exists(relative)
		if hasLeft && (f.Prune || f.Check) || isLost && (f.Prune || f.Layout == Plain && !f.exists(f.stem(c)+secretsSuffix)) {
			dropped = append(dropped, c)
			continue
		}
		kept = append(kept, c)
		switch {
		case isLost:
			f.Notify.Warnf("%s is missing; restore it, or pass --prune to take its cluster out of the folder", f.path(relative))
		case hasLeft:
			f.Notify.Warnf("the fleet does not give %s, which stays until you pass --prune", f.path(relative))
		case f.Prune && e.Fleet != "" && (lostCluster[e.Fleet] || !f.exists(e.Fleet)):
			// The user may take this fleet for that one under a new name.
			f.Notify.Warnf("%s stays, since it is from another fleet, %s; to remove its cluster, delete the file and prune again",
				f.path(relative), f.path(e.Fleet))
		}
	}
	return kept, dropped
}

func (f *Folder) exists(relative string) bool {
	_, err := os.Lstat(f.path(relative))
	return err == nil
}

func (f *Folder) isLinked(relative string) bool {
	info, err := os.Lstat(f.path(namespaceOf(relative)))
	return namespaceOf(relative) != "" && err == nil && !info.IsDir()
}

// entriesOf returns those of the files of a cluster that was found.
func (f *Folder) entriesOf(c *Cluster) []entry {
	entries := []entry{c.origin}
	if secrets := f.old[strings.TrimSuffix(c.origin.Path, plainSuffix)+secretsSuffix]; secrets.Cluster == c.name {
		entries = append(entries, secrets)
	}
	return entries
}

// objectsIn parses a present file without decrypting it.
func (f *Folder) objectsIn(relative string) ([]*manifest.Object, error) {
	data, err := f.read(relative)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(f.path(relative), data, nil)
}

// checkDropped refuses to prune a protected cluster, and says what Flux and Argo CD will leave of the others.
func (f *Folder) checkDropped(dropped []*Cluster) error {
	var faults []error
	for _, c := range dropped {
		var objects []*manifest.Object
		for _, e := range f.entriesOf(c) {
			found, err := f.objectsIn(e.Path)
			if err != nil && !e.holdsSecrets() {
				return fmt.Errorf("cannot tell whether cluster %s is protected: %w", c, err)
			}
			objects = append(objects, found...)
		}
		for _, object := range objects {
			if contract.IsProtected(object) {
				faults = append(faults, fmt.Errorf("%s in %s is %w, so nothing was written; "+
					"first generate it without DELETION_PROTECTION, and apply that", object, f.path(c.origin.Path), contract.ErrProtected))
			}
		}
		if f.Layout == GitOps && len(faults) == 0 {
			f.tellLeftovers(c, objects)
		}
	}
	return errors.Join(faults...)
}

func (f *Folder) tellLeftovers(c *Cluster, objects []*manifest.Object) {
	cluster := contract.ClusterIn(objects)
	if cluster == nil {
		return
	}
	if c.origin.Adopted {
		f.Notify.Warnf("cluster %s was generated without marks against pruning, so its deletion may hang; "+
			"delete its Cluster with kubectl before you commit this", c)
		return
	}
	var left []string
	for _, object := range objects {
		key := object.Key()
		if isMarked(object) && key != contract.ControlPlaneOf(cluster) && key != contract.InfrastructureOf(cluster) && !f.placed[key] {
			left = append(left, key.String())
		}
	}
	for _, d := range f.sharedBy(c) {
		if d.isMarked && !f.placed[d.key] && d.key.GroupKind != kinds.Namespace {
			left = append(left, d.key.String())
		}
	}
	if len(left) > 0 {
		f.Notify.Warnf("%sthe deletion of cluster %s needs %s, so Flux and Argo CD leave that; delete it once the Cluster is gone",
			message.NotePrefix, c, strings.Join(left, ", "))
	}
}

// mayRemove reports whether a file that has left the index is there to be deleted.
func (f *Folder) mayRemove(relative string) bool {
	if f.isLinked(relative) && f.exists(relative) {
		if !f.isAdopted {
			f.Notify.Warnf("%s is no longer listed; it lies behind a link, so delete it yourself", f.path(relative))
		}
		return false
	}
	return f.exists(relative) && f.Inputs.CheckOutput(f.path(relative)) == nil
}

// remove deletes files, and the namespaces' folders that this empties.
func (f *Folder) remove(files []string) error {
	for _, relative := range files {
		if err := os.Remove(f.path(relative)); err != nil {
			return err
		}
		if namespace := namespaceOf(relative); namespace != "" {
			_ = os.Remove(f.path(namespace)) // it fails while the folder holds anything
		}
	}
	return nil
}
