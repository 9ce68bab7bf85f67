package plan

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Request holds the stored and the desired state, and the rules by which they meet the live one. Each
// operation has a constructor, and these differ as follows:
//
//	          others' edits  what left the manifest  a deleted object  objects are written
//	Apply     are conflicts  is deleted              is made again     by apply
//	Rollback  are kept       is deleted              is made again     by apply
//	Upgrade   are kept       stays                   stays away        by apply
//	Edit      are kept       -                       -                 by update, and stay their tool's
//	Align     are conflicts  -                       is made           by update, and stay their tool's
type Request struct {
	History
	Target
	allow Allow
	// isExact says that the cluster is to have exactly the manifest's objects, and refusesEdits that it is to have their fields too.
	isExact, refusesEdits bool
	// foreign marks the objects whose manifest is not lcm's. They get only what differs from Stored to Desired.
	foreign map[manifest.Key]bool
}

// A History is what is known of the earlier changes of a cluster.
type History struct {
	Origin Origin
	// Stored is the manifest that lcm last applied in full. Attempted is what the manifests of all unfinished
	// runs since have in common.
	Stored, Attempted []*manifest.Object
	// Inventory lists the live objects that lcm applied.
	Inventory []state.Entry
	// Delivered lists what add-ons have put into the cluster itself.
	Delivered []state.Delivered
}

// An Origin says how far Stored tells what was applied.
type Origin int

// The origins.
const (
	// Recorded says that it is the very manifest, or that the cluster is new.
	Recorded Origin = iota
	// Inferred says that it is today's rendering of the stored inputs, and may not be what was applied.
	Inferred
	// Adopted says that another tool made the cluster. Its fields count as lcm's.
	Adopted
)

// A Target is the desired state, with what the user has named in this very call. That wins over a hand edit in an upgrade.
type Target struct {
	Desired []*manifest.Object
	Traits  contract.Traits
	Counts  Counts
	// VersionGiven says that the call names the Kubernetes version.
	VersionGiven bool
	// GivenAgain, if not nil, reports whether a field comes from a stored value that the call repeats.
	GivenAgain func(key manifest.Key, path fieldpath.Path) bool
}

// Allow lifts two kinds of conflict.
type Allow struct {
	// Edits allows overwriting what someone else set, and Shared changing what other clusters use.
	Edits, Shared bool
}

// Apply makes a cluster exactly the target.
func Apply(history History, target Target, allow Allow) Request {
	return Request{History: history, Target: target, allow: allow, isExact: true, refusesEdits: true}
}

// Rollback takes a cluster back to an earlier manifest. An edit that the change does not meet must not stand in its way.
func Rollback(history History, target Target, allow Allow) Request {
	return Request{History: history, Target: target, allow: allow, isExact: true}
}

// Upgrade carries what differs in the target to a cluster.
func Upgrade(history History, target Target, allow Allow) Request {
	return Request{History: history, Target: target, allow: allow}
}

// Edit changes live objects from snapshots of them to the target, and does not take them over.
func Edit(snapshots []*manifest.Object, target Target, allow Allow) Request {
	return Request{History: History{Stored: snapshots}, Target: target, allow: allow, foreign: keysOf(snapshots)}
}

// Align compares a cluster that another tool made with a whole manifest, and does not take it over.
func Align(target Target, allow Allow) Request {
	return Request{History: History{Origin: Adopted}, Target: target, allow: allow, foreign: keysOf(target.Desired)}
}

// WithWorkersAt returns the request with more: it moves live workers that are not from lcm's manifest to a version.
func (r Request) WithWorkersAt(version string, workers []*manifest.Object) Request {
	desired, foreign := manifest.NewIndex(r.Desired), maps.Clone(r.foreign)
	if foreign == nil {
		foreign = map[manifest.Key]bool{}
	}
	for _, worker := range workers {
		key := worker.Key()
		// A managed pool may leave the version to its control plane.
		if worker.Text(contract.WorkersVersionPath...) == "" || worker.IsDeleting() {
			continue
		}
		if desired[key] == nil {
			desired[key], foreign[key] = state.Snapshot(worker), true
			r.Stored = slices.DeleteFunc(slices.Clone(r.Stored), func(object *manifest.Object) bool { return object.Key() == key })
			r.Stored, r.Desired = append(r.Stored, state.Snapshot(worker)), append(slices.Clip(r.Desired), desired[key])
		}
		if foreign[key] {
			desired[key].Put(version, contract.WorkersVersionPath...)
		}
	}
	r.foreign = foreign
	return r
}

func keysOf(objects []*manifest.Object) map[manifest.Key]bool {
	keys := map[manifest.Key]bool{}
	for _, object := range objects {
		keys[object.Key()] = true
	}
	return keys
}
