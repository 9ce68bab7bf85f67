package management

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

func versionsOf(crd *manifest.Object) (names []string) {
	for _, version := range crd.Maps("spec", "versions") {
		names = append(names, manifest.New(version).Text("name"))
	}
	return names
}

// droppedStoredVersions returns the entries of a live CRD's status.storedVersions that another CRD lacks.
func droppedStoredVersions(live, wanted *manifest.Object) (names []string) {
	stored, _ := manifest.Path{"status", "storedVersions"}.In(live.Object).([]any)
	for _, version := range stored {
		names = append(names, fmt.Sprint(version))
	}
	return without(names, versionsOf(wanted))
}

// withStoredVersions returns a CRD that the server takes in a dry run, although it has yet to forget some stored versions.
func withStoredVersions(wanted, live *manifest.Object) *manifest.Object {
	crd, dropped := wanted.Copy(), droppedStoredVersions(live, wanted)
	versions, _ := manifest.Path{"spec", "versions"}.In(crd.Object).([]any)
	for _, version := range live.Copy().Maps("spec", "versions") {
		if slices.Contains(dropped, manifest.New(version).Text("name")) {
			version["storage"] = false
			versions = append(versions, version)
		}
	}
	crd.Put(versions, "spec", "versions")
	return crd
}

// migrations returns the steps of a downgrade that take a version from a CRD.
func (c Change) migrations() []Step {
	return slices.DeleteFunc(slices.Clone(c.Steps), func(step Step) bool {
		isCRD := step.live != nil && step.Object.GroupKind() == kinds.CRD
		return !c.goesBack || !isCRD || len(without(versionsOf(step.live), versionsOf(step.Object))) == 0
	})
}

// migrationAccesses lists the permissions that migrate needs.
func (c *Cluster) migrationAccesses(step Step) []kube.Access {
	status := c.AccessTo("update", step.live)
	status.Subresource = "status"
	objects := kube.Access{Verb: "update", Group: kinds.DefinedBy(step.live).Group, Resource: step.live.Text("spec", "names", "plural")}
	return []kube.Access{c.AccessTo("update", step.live), status, objects}
}

// migrate frees a CRD of the versions that a step drops. It must run before the controllers stop, since they convert objects.
//
// The server does not say in which version an object is stored. So an entry of storedVersions is a leftover only once
// every object has been written again, which stores it in the storage version.
func (r *run) migrate(ctx context.Context, step Step) error {
	dropsStorage := func(crd *manifest.Object) bool {
		return !slices.Contains(versionsOf(step.Object), kinds.StorageVersion(crd).Text("name"))
	}
	return r.Wait(ctx, r.deadline, func(ctx context.Context) (string, error) {
		waitingFor := "the server to change the stored version of " + step.Object.GetName()
		live, err := r.Live(ctx, step.live)
		if live == nil {
			return "", err
		}
		objects, err := r.listAll(ctx, kinds.DefinedBy(live))
		switch {
		case err != nil:
			return "", err
		case dropsStorage(step.live) && len(objects) > 0:
			return "", fmt.Errorf("someone has created %s since the plan was made, so the apply stopped", listObjects(objects))
		case dropsStorage(live):
			_, err = r.Edit(ctx, live, func(latest *manifest.Object) { takeStorageVersion(latest, step.Object) })
		default:
			err = r.rewrite(ctx, live, step.Object, objects)
			if err == nil {
				return "", nil
			}
		}
		if isChanged(err) || apierrors.IsConflict(err) {
			err = nil
		}
		return waitingFor, err
	})
}

// takeStorageVersion gives a live CRD the storage version of another, and keeps its other versions.
func takeStorageVersion(live, wanted *manifest.Object) {
	storage := kinds.StorageVersion(wanted).Copy()
	versions := []any{storage.Object}
	for _, version := range live.Maps("spec", "versions") {
		if version["name"] != storage.Text("name") {
			version["storage"] = false
			versions = append(versions, version)
		}
	}
	live.Put(versions, "spec", "versions")
}

// rewrite writes the objects that may depend on a version which wanted lacks, with their content unchanged.
func (r *run) rewrite(ctx context.Context, live, wanted *manifest.Object, objects []*manifest.Object) error {
	isStored, storage := len(droppedStoredVersions(live, wanted)) > 0, kinds.StorageVersion(live).Text("name")
	_, err := syncx.Map(kube.Requests, objects, func(object *manifest.Object) (struct{}, error) {
		if !isStored && !moveManagedFields(object.Copy(), wanted, storage) {
			return struct{}{}, nil
		}
		_, err := r.Edit(ctx, object, func(latest *manifest.Object) { moveManagedFields(latest, wanted, storage) })
		return struct{}{}, err
	})
	if err != nil || !isStored {
		return err
	}
	return r.SetStoredVersion(ctx, live, storage)
}

// moveManagedFields moves the managers of versions that a CRD lacks to another version, and reports whether there were any.
// Server-side apply fails on an object that has a manager in an unknown version.
func moveManagedFields(object, crd *manifest.Object, version string) (moved bool) {
	kind := object.GroupKind()
	for _, entry := range object.Maps("metadata", "managedFields") {
		isIn := func(name string) bool { return entry["apiVersion"] == kind.WithVersion(name).GroupVersion().String() }
		if !slices.ContainsFunc(versionsOf(crd), isIn) {
			entry["apiVersion"], moved = kind.WithVersion(version).GroupVersion().String(), true
		}
	}
	return moved
}
