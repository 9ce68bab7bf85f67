package apply

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A witness compares each write with what its user was shown. It has its own, small idea of what refers to what
// and of what replaces machines, so that a fault in the contract or the graph does not hide itself.
type witness struct {
	t *testing.T
	// seen gets the kinds of harm that were done with consent.
	seen *sync.Map

	mu    sync.Mutex
	shown map[string]shown
	// maker has the user who created each object.
	maker map[types.UID]string
	// byHand has the fields, as OBJECT PATH, whose last writer is not lcm.
	byHand map[string]bool
	// usedSince has the time at which a neighbour began to use each object.
	usedSince map[string]time.Time
	// wasDeleted says that a deletion has run, which may have left objects and no record.
	wasDeleted bool
}

// shown is the plan to which a user agreed.
type shown struct {
	contract.Impact
	steps []plan.Step
	// asOf is the time of the answer or, without a question, the start of the run. A use that began before it must be seen.
	asOf       time.Time
	isDeletion bool
}

const (
	eventDeleted     = "deleted an object"
	eventOverwritten = "overwritten a hand edit"
	eventReplaced    = "replaced machines"
	eventShrunk      = "deleted machines"
)

// edited lists the fields that the story changes by hand.
var edited = []string{"spec.ntp", "data.text"}

func newWitness(t *testing.T, seen *sync.Map) *witness {
	return &witness{
		t: t, seen: seen, shown: map[string]shown{}, maker: map[types.UID]string{},
		byHand: map[string]bool{}, usedSince: map[string]time.Time{},
	}
}

func (w *witness) show(user string, plan shown) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shown[user], w.wasDeleted = plan, w.wasDeleted || plan.isDeletion
}

func (w *witness) observe(user string, old, object *manifest.Object, all manifest.Index) {
	w.mu.Lock()
	defer w.mu.Unlock()
	verb := "changes"
	switch {
	case old == nil:
		verb, w.maker[object.GetUID()] = "creates", user
	case object == nil:
		verb = "deletes"
	}
	w.t.Log(time.Now().Format("04:05.000"), user, verb, cmp.Or(old, object))
	switch {
	case user == someone, old == nil:
	case old.GetName() == "demo-lcm":
		w.judgeRecord(user, object, all)
	case object == nil:
		w.judgeDeletion(user, old, all)
	default:
		w.judgeFields(user, old, object)
		w.judgeMachines(user, old, object, all)
	}
	for _, path := range edited {
		if object != nil && at(old, path) != at(object, path) {
			w.byHand[object.String()+" "+path] = user == someone
		}
	}
	used := usedByNeighbours(all)
	for name := range w.usedSince {
		if !used[name] {
			delete(w.usedSince, name)
		}
	}
	for name := range used {
		if _, isKnown := w.usedSince[name]; !isKnown {
			w.usedSince[name] = time.Now()
		}
	}
}

// require fails the test unless harm was allowed.
func (w *witness) require(isAllowed bool, user, event string, object *manifest.Object) {
	w.seen.Store(event, true)
	if !isAllowed {
		w.t.Errorf("%s has %s of %s, and was shown: %v", user, event, object, w.shown[user].Impact)
	}
}

func (w *witness) judgeRecord(user string, record *manifest.Object, all manifest.Index) {
	if record == nil {
		// A deletion that has crossed a creation puts the record back, as wantRecorded checks.
		if named(all, "Cluster/demo") != nil && !w.shown[user].isDeletion {
			w.t.Errorf("%s has deleted the record of a live cluster", user)
		}
		return
	}
	if _, err := state.DecodeCluster(record, nil); err != nil {
		w.t.Errorf("%s has written a record that does not open: %v", user, err)
	}
}

func (w *witness) judgeDeletion(user string, old *manifest.Object, all manifest.Index) {
	plan := w.shown[user]
	for _, other := range w.shown {
		// The collector acts for the deletions that have handed objects to it.
		if user == kubetest.Collector && other.isDeletion {
			plan.Deleted = slices.Concat(plan.Deleted, other.Deleted)
			if plan.asOf.IsZero() || other.asOf.Before(plan.asOf) {
				plan.asOf = other.asOf
			}
		}
	}
	isUnusedTemplate := old.GetKind() == "MachineTemplate" && !usedByGroups(all)[old.String()]
	isTakenBack := w.maker[old.GetUID()] == user && !usedByGroups(all)[old.String()]
	w.require(slices.Contains(plan.Deleted, old.Key()) || isUnusedTemplate || isTakenBack, user, eventDeleted, old)
	if since, isUsed := w.usedSince[old.String()]; isUsed && since.Before(plan.asOf) {
		w.t.Errorf("%s has deleted %s, which a neighbour uses", user, old)
	}
	if w.maker[old.GetUID()] == someone && !kube.Owned(old) {
		w.t.Errorf("%s has deleted %s, which someone else made", user, old)
	}
	if count := machines(old, all); count > 0 {
		w.require(plan.machines(old, contract.Delete) >= count, user, eventShrunk, old)
	}
}

func (w *witness) judgeFields(user string, old, object *manifest.Object) {
	for _, path := range edited {
		if at(old, path) == at(object, path) {
			continue
		}
		if w.byHand[old.String()+" "+path] {
			w.require(w.shown[user].overwrites(old, path), user, eventOverwritten, old)
		}
		if since, isUsed := w.usedSince[old.String()]; isUsed && since.Before(w.shown[user].asOf) {
			w.t.Errorf("%s has changed %s, which a neighbour uses", user, old)
		}
	}
}

func (w *witness) judgeMachines(user string, old, object *manifest.Object, all manifest.Index) {
	from, to := machines(old, all), machines(object, all)
	if to < from {
		w.require(w.shown[user].machines(old, contract.Delete) >= from-to, user, eventShrunk, old)
	}
	differs := func(path string) bool { return !reflect.DeepEqual(at(old, path), at(object, path)) }
	if min(from, to) > 0 && slices.ContainsFunc([]string{"spec.ntp", "spec.version", "spec.machineTemplate", "spec.template"}, differs) {
		w.require(w.shown[user].machines(old, contract.Replace) >= min(from, to), user, eventReplaced, old)
	}
}

func (s shown) machines(group *manifest.Object, effect contract.Effect) (count int) {
	for _, change := range s.Machines {
		if change.Group == group.Key() && change.Effect == effect {
			count += change.Count
		}
	}
	return count
}

// overwrites reports whether the plan showed a change of a field from its present value.
func (s shown) overwrites(object *manifest.Object, path string) bool {
	return slices.ContainsFunc(s.steps, func(step plan.Step) bool {
		return step.Object.Key() == object.Key() && at(step.Live, path) == at(object, path) && at(step.Object, path) != at(object, path)
	})
}

// isLcms reports whether lcm made an object, and still has a field of it.
func (w *witness) isLcms(object *manifest.Object) bool {
	return w.maker[object.GetUID()] != someone && kube.Owned(object)
}

// wantRecorded wants the record of a live cluster to list all that lcm made for it.
func (w *witness) wantRecorded(all []*manifest.Object, record *state.Cluster) {
	if named(manifest.NewIndex(all), "Cluster/demo") == nil {
		return
	}
	if record == nil {
		w.t.Fatal("the cluster has no record")
	}
	for _, object := range all {
		isListed := slices.ContainsFunc(record.Inventory, func(entry state.Entry) bool { return entry.Key() == object.Key() })
		if w.isLcms(object) && !isListed && object.GetName() != "demo-lcm" && !w.wasDeleted {
			w.t.Errorf("the record lacks %s", object)
		}
	}
}

func named(all manifest.Index, name string) *manifest.Object { return all[parse(name + ": ")[0].Key()] }

// machines returns the size of a group, which has none without its Cluster.
func machines(group *manifest.Object, all manifest.Index) int {
	if named(all, "Cluster/demo") == nil {
		return 0
	}
	count, _ := group.Number("spec.replicas")
	return int(count)
}

// usedByGroups names the templates of the control plane and the workers.
func usedByGroups(all manifest.Index) map[string]bool {
	used := map[string]bool{}
	for _, object := range all {
		for _, field := range strings.Fields("machineTemplate template") {
			used[fmt.Sprint("MachineTemplate/", at(object, "spec."+field+".spec.infrastructureRef.name"))] = true
		}
	}
	return used
}

// usedByNeighbours names the objects that the other clusters of the story use.
func usedByNeighbours(all manifest.Index) map[string]bool {
	used := map[string]bool{}
	for _, object := range all {
		switch object.String() {
		case "ClusterResourceSet/set":
			used["ConfigMap/note"] = true
		case "Site/site":
			used["Identity/login"] = true
		}
	}
	if used["Identity/login"] && named(all, "Identity/login") != nil {
		used["Secret/password"] = true
	}
	return used
}
