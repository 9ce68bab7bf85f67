// Package kubetest is an API server in memory, for the tests of what lcm writes. It keeps objects with Kubernetes' own
// field manager, and has its rules for UIDs, resource versions, finalizers and garbage. It uses no network, so a test
// can run it in a synctest bubble.
package kubetest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Server holds objects. Its three functions may be nil.
type Server struct {
	// Intercept sees each request before the server does, and may delay it or return a Fault.
	Intercept func(Request) Fault
	// Admit plays webhooks and controllers: it may change or refuse an object before it is stored. old is nil for a new one.
	Admit func(old, object *manifest.Object) error
	// Observe is told of each write while the server is locked. Either object is nil where there is none.
	Observe func(user string, old, object *manifest.Object, all manifest.Index)

	kinds     []schema.GroupVersionKind
	converter managedfields.TypeConverter
	schemas   []byte

	mu      sync.Mutex
	objects manifest.Index
	version int
}

// A Write is one way of storing an object.
type Write struct {
	// User is who writes, and Manager the owner of the fields.
	User, Manager string
	Verb          Verb
	DryRun        bool
}

// A Verb says how an object is stored.
type Verb int

// The verbs.
const (
	Create Verb = iota
	Update
	Apply
)

// All returns copies of the objects, in a fixed order.
func (s *Server) All() []*manifest.Object { return s.matching(func(manifest.Key) bool { return true }) }

func (s *Server) matching(matches func(manifest.Key) bool) (all []*manifest.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, object := range s.objects {
		if matches(key) {
			all = append(all, object.Copy())
		}
	}
	slices.SortFunc(all, func(a, b *manifest.Object) int {
		return strings.Compare(a.GetNamespace()+" "+a.String(), b.GetNamespace()+" "+b.String())
	})
	return all
}

func resourceOf(key manifest.Key) schema.GroupResource {
	return schema.GroupResource{Group: key.Group, Resource: strings.ToLower(key.Kind) + "s"}
}

func conflict(key manifest.Key) error {
	return apierrors.NewConflict(resourceOf(key), key.Name, errors.New("the object has been modified"))
}

// Store writes an object as the API server would, and returns the result.
func (s *Server) Store(w Write, object *manifest.Object) (*manifest.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := object.Key()
	old := s.objects[key]
	isStale := old != nil && object.GetResourceVersion() != "" && object.GetResourceVersion() != old.GetResourceVersion()
	switch {
	case old != nil && w.Verb == Create:
		return nil, apierrors.NewAlreadyExists(resourceOf(key), key.Name)
	case old == nil && w.Verb == Update:
		return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
	case isStale, object.GetUID() != "" && (old == nil || old.GetUID() != object.GetUID()):
		return nil, conflict(key)
	}
	result, err := s.merge(w, old, object)
	if err == nil && s.Admit != nil {
		err = s.Admit(old, result)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if w.DryRun {
		return result, nil
	}
	s.version++
	result.SetResourceVersion(strconv.Itoa(s.version))
	if old == nil {
		result.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
	}
	s.put(w.User, key, result)
	return result.Copy(), nil
}

func (s *Server) merge(w Write, old, object *manifest.Object) (*manifest.Object, error) {
	fields, live := managedfieldstest.NewFakeFieldManager(s.converter, object.GroupVersionKind()), new(unstructured.Unstructured)
	live.SetGroupVersionKind(object.GroupVersionKind())
	if old != nil {
		live = old.DeepCopy()
	}
	merged, err := fields.Update(live.DeepCopy(), object.DeepCopy(), w.Manager)
	if w.Verb == Apply {
		merged, err = fields.Apply(live, object.DeepCopy(), w.Manager, true)
	}
	if err != nil {
		return nil, err
	}
	result := manifest.New(merged.(*unstructured.Unstructured).Object)
	result.SetUID(live.GetUID())
	return result, nil
}

// Remove deletes an object as the API server would.
func (s *Server) Remove(user string, key manifest.Key, options metav1.DeleteOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, required := s.objects[key], options.Preconditions
	switch {
	case old == nil:
		return apierrors.NewNotFound(resourceOf(key), key.Name)
	case required != nil && (*required.UID != old.GetUID() || *required.ResourceVersion != old.GetResourceVersion()):
		return conflict(key)
	case len(options.DryRun) == 0:
		s.startDeleting(user, old, options.PropagationPolicy != nil && *options.PropagationPolicy == metav1.DeletePropagationOrphan)
	}
	return nil
}

// startDeleting marks an object. With isAlone, it first ceases to own others.
func (s *Server) startDeleting(user string, old *manifest.Object, isAlone bool) {
	for key, other := range s.objects {
		if isAlone && other.HasOwner(old) {
			s.objects[key] = other.Copy()
			isOld := func(owner metav1.OwnerReference) bool { return owner.UID == old.GetUID() }
			s.objects[key].SetOwnerReferences(slices.DeleteFunc(other.GetOwnerReferences(), isOld))
		}
	}
	marked := old.Copy()
	marked.SetDeletionTimestamp(new(metav1.Now()))
	s.version++
	marked.SetResourceVersion(strconv.Itoa(s.version))
	s.put(user, old.Key(), marked)
}

// Collector is the user as whom the garbage collector deletes.
const Collector = "garbage-collector"

// put stores an object or, once it is marked and has no finalizer, drops it with all that only it owns.
func (s *Server) put(user string, key manifest.Key, object *manifest.Object) {
	old := s.objects[key]
	s.objects[key] = object
	if object.IsDeleting() && len(object.GetFinalizers()) == 0 {
		delete(s.objects, key)
	}
	if s.Observe != nil {
		s.Observe(user, old, s.objects[key], s.objects)
	}
	for _, other := range slices.Collect(maps.Values(s.objects)) {
		if s.objects[other.Key()] == other && !other.IsDeleting() && s.isOrphan(other) {
			s.startDeleting(Collector, other, false)
		}
	}
}

func (s *Server) isOrphan(object *manifest.Object) bool {
	owners := object.GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool {
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
		owner := s.objects[manifest.Key{GroupKind: kind, Namespace: object.GetNamespace(), Name: ref.Name}]
		return owner != nil && owner.GetUID() == ref.UID
	})
}
