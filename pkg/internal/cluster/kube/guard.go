package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// ErrChanged says that an object is not as the plan saw it. The caller plans again, or stops.
var ErrChanged = errors.New("has changed since lcm read it")

// MaxReplans bounds the contest with someone who keeps changing an object.
const MaxReplans = 20

// Replan repeats an attempt, which reads before it writes, while that returns ErrChanged.
func Replan(attempt func() error) error {
	return repeat(MaxReplans, func(err error) bool { return errors.Is(err, ErrChanged) }, attempt)
}

// A Write creates or changes one object. It takes effect only on the state that its plan saw:
//
//	seen     on the server                    result
//	nothing  nothing                          created
//	nothing  an object                        ErrChanged
//	object   the same UID and content         changed
//	object   nothing, another UID or content  ErrChanged
//
// Controllers write an object's status and finalizers all the time, so those do not count as content.
type Write struct {
	// Seen is the server's copy from which the plan started, or nil if there was none.
	Seen *manifest.Object
	// Edit, if not nil, changes the server's copy, which is then updated. It may be called more than once.
	Edit func(latest *manifest.Object) error
	// Body, if not nil, is then applied, with Manager as the owner of its fields. The default is lcm.
	Body    *manifest.Object
	Manager string
}

// staleVersion is the resourceVersion of no object. The server ignores it in an apply that creates, and else reports
// a conflict. A plain create would own its fields by update, so that no later apply could remove one.
const staleVersion = "1"

// conflictAttempts bounds the race with a controller that writes the status between a read and a write.
const conflictAttempts = 5

// Write is the one way in which lcm creates and changes what a plan names. It returns the object as it then is.
func (c *Client) Write(ctx context.Context, w Write, mode Mode) (result *manifest.Object, err error) {
	if w.Seen == nil {
		result, err = c.applyAt(ctx, w, staleVersion, mode)
		if apierrors.IsConflict(err) {
			return nil, changed(w.Body)
		}
		return result, err
	}
	err = repeat(conflictAttempts, apierrors.IsConflict, func() error {
		result, err = c.change(ctx, &w, mode)
		return err
	})
	return result, err
}

// change makes one attempt at a Write to an existing object, and notes in w what it has done.
func (c *Client) change(ctx context.Context, w *Write, mode Mode) (*manifest.Object, error) {
	latest, err := c.Live(ctx, w.Seen)
	switch {
	case err != nil:
		return nil, err
	case latest == nil, mode == Real && !isUnchanged(latest, w.Seen):
		return nil, changed(w.Seen)
	}
	if w.Edit != nil {
		if err := w.Edit(latest); err != nil {
			return nil, err
		}
		latest, err = c.update(ctx, latest, mode)
		if apierrors.IsNotFound(err) && c.isGone(ctx, w.Seen) {
			return nil, changed(w.Seen)
		}
		// A dry run stores nothing, so the body would meet the object without the edit.
		if err != nil || mode == DryRun {
			return latest, err
		}
		w.Seen, w.Edit = latest, nil
	}
	switch {
	case w.Body == nil:
		return latest, nil
	case mode == DryRun:
		return c.applyAt(ctx, *w, "", mode)
	}
	// With the UID, the apply fails if the object has just been deleted, where it would otherwise create it.
	w.Body = w.Body.Copy()
	w.Body.SetUID(latest.GetUID())
	return c.applyAt(ctx, *w, latest.GetResourceVersion(), mode)
}

func (c *Client) applyAt(ctx context.Context, w Write, resourceVersion string, mode Mode) (*manifest.Object, error) {
	body := w.Body.Copy()
	body.SetResourceVersion(resourceVersion)
	return c.apply(ctx, cmp.Or(w.Manager, Manager), body, mode)
}

// Delete is the one way in which lcm deletes. It returns ErrChanged unless the object has the UID and the content
// that the plan saw, and no new owner. An object that is gone, or on its way, is no error. A dry run only asks whether the
// server would agree, and so takes the object as it now is.
func (c *Client) Delete(ctx context.Context, seen *manifest.Object, mode Mode) error {
	return c.delete(ctx, seen, metav1.DeletePropagationBackground, mode)
}

// DeleteAlone is Delete, but leaves the objects that the object owns.
func (c *Client) DeleteAlone(ctx context.Context, seen *manifest.Object, mode Mode) error {
	return c.delete(ctx, seen, metav1.DeletePropagationOrphan, mode)
}

func (c *Client) delete(ctx context.Context, seen *manifest.Object, propagation metav1.DeletionPropagation, mode Mode) error {
	return repeat(conflictAttempts, apierrors.IsConflict, func() error {
		latest, err := c.Live(ctx, seen)
		switch {
		case latest == nil:
			return err
		case latest.GetUID() == seen.GetUID() && latest.IsDeleting():
			return nil
		case mode == Real && (!isUnchanged(latest, seen) || hasNewOwner(latest, seen)):
			return changed(seen)
		}
		options := metav1.DeleteOptions{
			DryRun: mode.options(), PropagationPolicy: &propagation,
			Preconditions: &metav1.Preconditions{UID: new(latest.GetUID()), ResourceVersion: new(latest.GetResourceVersion())},
		}
		_, err = c.send(ctx, latest, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return &latest.Unstructured, resource.Delete(ctx, latest.GetName(), options)
		})
		return ignoreAbsent(err)
	})
}

// isGone tells a missing object from a webhook's refusal that names another as missing.
func (c *Client) isGone(ctx context.Context, object *manifest.Object) bool {
	latest, err := c.Live(ctx, object)
	return latest == nil && err == nil
}

func isUnchanged(latest, seen *manifest.Object) bool {
	return latest.GetUID() == seen.GetUID() && latest.IsDeleting() == seen.IsDeleting() && Same(latest, seen)
}

func hasNewOwner(latest, seen *manifest.Object) bool {
	return slices.ContainsFunc(latest.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return !slices.ContainsFunc(seen.GetOwnerReferences(), func(known metav1.OwnerReference) bool { return known.UID == owner.UID })
	})
}

func changed(object *manifest.Object) error { return fmt.Errorf("%s %w", object, ErrChanged) }

// Edit is Write with a change that cannot fail.
func (c *Client) Edit(ctx context.Context, seen *manifest.Object, change func(latest *manifest.Object)) (*manifest.Object, error) {
	return c.Write(ctx, Write{Seen: seen, Edit: func(latest *manifest.Object) error {
		change(latest)
		return nil
	}}, Real)
}
