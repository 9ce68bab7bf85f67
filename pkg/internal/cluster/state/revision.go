package state

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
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
	// Traits are what the bundles say of their kinds, so that going back to the revision needs no BOM.
	Traits contract.Traits `json:"traits,omitempty"`
	// Copies holds the templates that core made from the cluster's class for this revision, once another has followed it.
	Copies []Copy `json:"copies,omitempty"`
	Note   Note   `json:"note"`
}

// A Copy is the template that a group of a topology had in some role.
type Copy struct {
	// Group is KIND/NAME.
	Group    string         `json:"group"`
	Role     string         `json:"role"`
	Template map[string]any `json:"template"`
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
func NewRevision(
	bundles []*resolve.Bundle, planName string, set *values.Set, overlays []*yttplan.Overlay, objects []*manifest.Object,
) (*Revision, error) {
	r := &Revision{Values: map[string]Value{}}
	for name, value := range set.Used() {
		r.Values[name] = Value{Text: value.Text, Structured: value.Structured}
	}
	r.Values[values.Infrastructure], r.Values[values.Plan] = Value{Text: bundles[0].Name}, Value{Text: planName}
	r.Manifest = contents(Normalize(objects))
	copies, err := syncx.Map(1, overlays, copyOf)
	if err != nil {
		return nil, err
	}
	r.Overlays = copies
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
		return fmt.Errorf("the cluster's manifest, values and overlays take %d MiB, and its record holds at most %d MiB",
			len(data)>>20+1, MaxSize>>20)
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

// Equal reports whether two revisions have the same inputs and manifest.
func (r *Revision) Equal(other *Revision) bool {
	content := func(r *Revision) Revision {
		return Revision{Values: r.Values, Overlays: r.Overlays, Bundles: r.Bundles, Manifest: r.Manifest}
	}
	return sameJSON(content(r), content(other))
}

// HasManifestOf reports whether two revisions have the same objects, whatever inputs gave them.
func (r *Revision) HasManifestOf(other *Revision) bool { return sameJSON(r.Manifest, other.Manifest) }

// Again returns a copy of the revision's content, whose manifest can be changed.
func (r *Revision) Again() *Revision {
	return &Revision{
		Values: r.Values, Overlays: r.Overlays, Bundles: r.Bundles, Traits: r.Traits, Manifest: contents(Normalize(r.Objects())),
	}
}

// sameJSON compares as they would be stored, since a number read back may have another type.
func sameJSON[T any](a, b T) bool {
	first, _ := json.Marshal(a) // they hold only what came from JSON
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// Beyond names the values and overlays of a revision that another lacks.
func (r *Revision) Beyond(other *Revision) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Values)), func(name string) bool { _, has := other.Values[name]; return has })
	for _, overlay := range r.Overlays {
		matches := func(given Overlay) bool { return sameName(given, overlay) || sameFiles(given, overlay) }
		if !slices.ContainsFunc(other.Overlays, matches) {
			names = append(names, "overlay "+overlay.Path)
		}
	}
	return names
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

// Hide keeps the revision's secrets out of all messages. The revision may be nil.
func (r *Revision) Hide(notify *message.Notifier) {
	if r == nil {
		return
	}
	layer := r.Layer()
	layer.Hide(notify)
	for name := range r.Secrets() {
		if !layer[name].HoldsSecret() {
			notify.Hide(layer[name].Text)
		}
	}
}
