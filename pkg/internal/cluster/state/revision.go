package state

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Revision is a cluster's manifest with all that gave it.
type Revision struct {
	Values   map[string]Value `json:"values"`
	Overlays []Overlay        `json:"overlays,omitempty"`
	// Bundles and Manifest are empty in a revision from a record of version 1.
	Bundles  []Bundle         `json:"bundles,omitempty"`
	Manifest []map[string]any `json:"manifest,omitempty"`
}

// A Bundle is one that went into a manifest.
type Bundle struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest is its pin, or for a folder or a built-in bundle the hash of its files.
	Digest string `json:"digest"`
	// BaseDigest is the pin of its base, if it has one.
	BaseDigest string `json:"baseDigest,omitempty"`
}

// NewRevision returns the revision of a rendering. The first bundle is the provider's.
func NewRevision(bundles []*resolve.Bundle, planName string, set *values.Set, overlays []*yttplan.Overlay, objects []*manifest.Object) (*Revision, error) {
	r := &Revision{Values: map[string]Value{}}
	for name, value := range set.Used() {
		r.Values[name] = Value{Text: value.Text, Structured: value.Structured}
	}
	r.Values[values.Infrastructure], r.Values[values.Plan] = Value{Text: bundles[0].Name}, Value{Text: planName}
	r.Manifest = contents(plan.Normalize(objects))
	var err error
	if r.Overlays, err = syncx.Map(1, overlays, copyOf); err != nil {
		return nil, err
	}
	r.Bundles, err = syncx.Map(1, bundles, describe)
	return r, err
}

func describe(bundle *resolve.Bundle) (_ Bundle, err error) {
	pin := bundle.Pin()
	if pin == "" {
		pin, err = bundle.Own.Hash()
	}
	described := Bundle{Name: bundle.Name, Version: bundle.Version, Digest: pin.String()}
	if bundle.BaseRequest != nil {
		described.BaseDigest = bundle.BaseRequest.Digest.String()
	}
	return described, err
}

// CheckSize refuses a revision that is too large to store.
func (r *Revision) CheckSize() error {
	data, _ := json.Marshal(r) // it holds only what came from JSON
	if len(data) > MaxSize {
		return fmt.Errorf("the cluster's manifest, values and overlays take %d MiB, and its record holds at most %d MiB", len(data)>>20+1, MaxSize>>20)
	}
	return nil
}

// Objects returns the manifest. It is nil for a nil revision.
func (r *Revision) Objects() (objects []*manifest.Object) {
	if r != nil {
		for _, content := range r.Manifest {
			objects = append(objects, manifest.New(content))
		}
	}
	return objects
}

func contents(objects []*manifest.Object) []map[string]any {
	all := make([]map[string]any, len(objects))
	for i, object := range objects {
		all[i] = object.Object
	}
	return all
}

// Layer returns the values.
func (r *Revision) Layer() values.Layer {
	return (&Record{Values: r.Values}).Layer(slices.Collect(maps.Keys(r.Values)))
}

// SameInputs reports whether two revisions come from the same values and overlays, their Kubernetes version aside.
func (r *Revision) SameInputs(other *Revision) bool {
	a, b := maps.Clone(r.Values), maps.Clone(other.Values)
	delete(a, values.KubernetesVersion)
	delete(b, values.KubernetesVersion)
	return maps.Equal(a, b) && slices.EqualFunc(r.Overlays, other.Overlays, sameFiles)
}

// Beyond names the values and overlays of a revision that another lacks.
func (r *Revision) Beyond(other *Revision) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Values)), func(name string) bool { _, has := other.Values[name]; return has })
	for _, overlay := range r.Overlays {
		matches := func(given Overlay) bool {
			return path.Base(given.Path) == path.Base(overlay.Path) || sameFiles(given, overlay)
		}
		if !slices.ContainsFunc(other.Overlays, matches) {
			names = append(names, "overlay "+overlay.Path)
		}
	}
	return names
}

func sameFiles(a, b Overlay) bool {
	return reflect.DeepEqual(a.Files, b.Files) || a.Single && b.Single && reflect.DeepEqual(slices.Collect(maps.Values(a.Files)), slices.Collect(maps.Values(b.Files)))
}

// OverlaysWith returns the stored overlays, less those that are removed, and then the given ones. A given one
// takes the place of a stored one that has its path, or else its content, or else its last name.
func (r *Revision) OverlaysWith(given []*yttplan.Overlay, remove []string, notify *message.Notifier) ([]*yttplan.Overlay, error) {
	stored := slices.Clone(r.Overlays)
	for _, name := range remove {
		index, err := findOverlay(stored, name)
		if err != nil {
			return nil, err
		}
		stored = slices.Delete(stored, index, index+1)
	}
	copies, err := syncx.Map(1, given, copyOf)
	if err != nil {
		return nil, err
	}
	merged := make([]*yttplan.Overlay, len(stored))
	for i, overlay := range stored {
		merged[i] = overlay.Open()
	}
	placed, taken := make([]bool, len(given)), make([]bool, len(stored))
	sameName := func(a, b Overlay) bool { return path.Base(a.Path) == path.Base(b.Path) }
	for _, matches := range []func(a, b Overlay) bool{func(a, b Overlay) bool { return a.Path == b.Path }, holdsFilesOf, sameName} {
		for i, copied := range copies {
			for j, old := range stored {
				if placed[i] || taken[j] || !matches(copied, old) {
					continue
				}
				merged[j], placed[i], taken[j] = given[i], true, true
				if copied.Path != old.Path && !holdsFilesOf(copied, old) {
					notify.Warnf("the overlay %s takes the place of the stored %s, which has its name; to have both, pass both", copied.Path, old.Path)
				}
			}
		}
	}
	for i, overlay := range given {
		if !placed[i] {
			merged = append(merged, overlay)
		}
	}
	return merged, nil
}

// holdsFilesOf reports whether a given overlay is a stored one, which lacks the files that were not read.
func holdsFilesOf(given, stored Overlay) bool {
	for name, data := range stored.Files {
		if !slices.Equal(given.Files[name], data) {
			return sameFiles(given, stored)
		}
	}
	return true
}

// findOverlay finds a stored overlay by its path, or by a last name that only it has.
func findOverlay(stored []Overlay, name string) (int, error) {
	name = filepath.ToSlash(filepath.Clean(name))
	var paths []string
	var named []int
	for i, overlay := range stored {
		if overlay.Path == name {
			return i, nil
		}
		if path.Base(overlay.Path) == path.Base(name) {
			named = append(named, i)
		}
		paths = append(paths, overlay.Path)
	}
	if len(named) != 1 {
		return 0, fmt.Errorf("--remove-overlay %s must name exactly one of the cluster's overlays (it has: %s)", name, message.List(paths))
	}
	return named[0], nil
}

// Secrets returns the names of the values that are secret: by themselves, or because a Secret holds them.
func (r *Revision) Secrets() map[string]bool {
	entries := map[string]bool{}
	for _, object := range r.Objects() {
		if object.GroupKind() == kinds.Secret {
			for _, encoded := range kinds.SecretData(object) {
				entries[encoded] = true
			}
		}
	}
	secrets := map[string]bool{}
	for name, value := range r.Layer() {
		inSecret := value.Text != "" && (entries[value.Text] || entries[base64.StdEncoding.EncodeToString([]byte(value.Text))])
		if value.HoldsSecret() || inSecret && name != values.ClusterName && name != values.Namespace {
			secrets[name] = true
		}
	}
	return secrets
}
