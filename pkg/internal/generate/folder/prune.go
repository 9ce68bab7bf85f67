package folder

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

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
	return f.exists(relative) && !f.isInput(relative)
}

func (f *Folder) isInput(relative string) bool { return f.Inputs.CheckOutput(f.path(relative)) != nil }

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
