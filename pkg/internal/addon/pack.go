// Package addon knows how add-ons travel to a workload cluster, and what state they are in. It does no I/O.
//
// A bundle's objects are packed into Secrets, which a ClusterResourceSet of the cluster alone applies.
package addon

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

const (
	// NameKey holds an add-on's name: as a label of its set and Secrets, and as an annotation of each object that it delivers.
	NameKey = "lcm.cluster.x-k8s.io/addon"
	// versionKey is an annotation of the set.
	versionKey = "lcm.cluster.x-k8s.io/addon-version"
	// clusterKey is the label by which lcm's sets select their one cluster.
	clusterKey = "lcm.cluster.x-k8s.io/resources"
	// SecretType is the type that a Secret needs for a ClusterResourceSet to read it.
	SecretType = kinds.AddonsGroup + "/resource-set"
	payloadKey = "resources.yaml"
	// kubectl apply keeps a copy of an object in an annotation of at most 256 KiB, and a Secret holds 1 MiB.
	partSize, largestObject = 200_000, 1_000_000
)

// An Addon is what a bundle renders for a workload cluster.
type Addon struct {
	Name, Version string
	Objects       []*manifest.Object
}

// Select gives a Cluster the label that the sets of its add-ons look for.
func Select(cluster *manifest.Object) {
	cluster.Put(cluster.GetName(), "metadata", "labels", clusterKey)
}

// Pack returns the Secrets and the ClusterResourceSet that deliver an add-on to a Cluster.
func (a Addon) Pack(cluster *manifest.Object) ([]*manifest.Object, error) {
	parts, err := a.parts()
	if err != nil {
		return nil, err
	}
	name := cluster.GetName() + "-addon-" + a.Name
	named := func(apiVersion, kind, name string) *manifest.Object {
		object := manifest.New(map[string]any{"apiVersion": apiVersion, "kind": kind})
		object.SetName(name)
		object.SetNamespace(cluster.GetNamespace())
		object.SetLabels(map[string]string{NameKey: a.Name})
		return object
	}
	var packed []*manifest.Object
	var resources []any
	for i, part := range parts {
		secret := named("v1", kinds.Secret.Kind, name+"-part-"+strconv.Itoa(i))
		secret.Object["type"], secret.Object["stringData"] = SecretType, map[string]any{payloadKey: string(part)}
		packed, resources = append(packed, secret), append(resources, map[string]any{"kind": secret.GetKind(), "name": secret.GetName()})
	}
	set := named(kinds.AddonsGroup+"/"+cluster.GroupVersionKind().Version, kinds.ClusterResourceSet.Kind, name)
	set.SetAnnotations(map[string]string{versionKey: a.Version})
	set.Object["spec"] = map[string]any{"strategy": contract.ReconcileStrategy, "resources": resources}
	set.Put(cluster.GetName(), "spec", "clusterSelector", "matchLabels", clusterKey)
	return append(packed, set), nil
}

// parts returns the objects as YAML, with those first that others need.
func (a Addon) parts() ([][]byte, error) {
	rank := func(object *manifest.Object) int {
		switch kind := object.GroupKind(); {
		case kind == kinds.Namespace, kind == kinds.CRD:
			return 0
		case kinds.IsBuiltin(kind.Group):
			return 1
		}
		return 2
	}
	ordered := slices.SortedStableFunc(slices.Values(a.Objects), func(a, b *manifest.Object) int { return cmp.Compare(rank(a), rank(b)) })
	documents, err := syncx.Map(syncx.Cores(), ordered, func(object *manifest.Object) ([]byte, error) {
		object.Put(a.Name, "metadata", "annotations", NameKey)
		document, err := yamldoc.Encode(object.Object)
		if len(document) > largestObject {
			err = fmt.Errorf("%s has %d bytes, and a Secret holds at most %d", object, len(document), largestObject)
		}
		return document, err
	})
	var parts [][]byte
	for _, document := range documents {
		if last := len(parts) - 1; last >= 0 && len(parts[last])+len(document) <= partSize {
			parts[last] = append(append(parts[last], "---\n"...), document...)
		} else {
			parts = append(parts, document)
		}
	}
	return parts, err
}

// IntoConfigMaps turns the Secrets among some objects that carry an add-on into ConfigMaps.
func (a Addon) IntoConfigMaps(objects []*manifest.Object) {
	for _, object := range objects {
		switch {
		case NameOf(object) != a.Name:
		case object.GroupKind() == kinds.Secret:
			object.SetKind(kinds.ConfigMap.Kind)
			object.Object["data"] = object.Object["stringData"]
			delete(object.Object, "stringData")
			delete(object.Object, "type")
		default:
			for _, resource := range object.Maps("spec", "resources") {
				resource["kind"] = kinds.ConfigMap.Kind
			}
		}
	}
}

var partName = regexp.MustCompile(`.-addon-.+-part-\d+$`)

// IsPart reports whether an object is one of the Secrets that Pack makes, which only sets of their own namespace read.
func IsPart(key manifest.Key) bool {
	return key.GroupKind == kinds.Secret && partName.MatchString(key.Name)
}

// NameOf returns the name of the bundle's add-on that an object carries, or "".
func NameOf(object *manifest.Object) string { return object.Text("metadata", "labels", NameKey) }

// texts returns the entries of a Secret or a ConfigMap, which may be nil, in the order of their keys.
func texts(payload *manifest.Object) (all [][]byte) {
	if payload == nil {
		return nil
	}
	entries := map[string]string{}
	if payload.GroupKind() == kinds.Secret {
		entries = kinds.SecretTexts(payload)
	} else if data, isMap := payload.Object["data"].(map[string]any); isMap {
		for key := range data {
			entries[key] = payload.Text("data", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		all = append(all, []byte(entries[key]))
	}
	return all
}

// A Packed is a ClusterResourceSet of a manifest, with the text that it applies.
type Packed struct {
	Set *manifest.Object
	// Name is "" unless it is a bundle's.
	Name  string
	texts [][]byte
}

// In returns the sets among some objects.
func In(objects []*manifest.Object) (sets []Packed) {
	index := manifest.NewIndex(objects)
	for _, set := range objects {
		if set.GroupKind() == kinds.ClusterResourceSet {
			sets = append(sets, packedFrom(set, index))
		}
	}
	return sets
}

func packedFrom(set *manifest.Object, payloads manifest.Index) Packed {
	packed := Packed{Set: set, Name: NameOf(set)}
	for _, key := range contract.Payloads(set) {
		packed.texts = append(packed.texts, texts(payloads[key])...)
	}
	return packed
}

// Equal reports whether two sets apply the same text.
func (p Packed) Equal(other Packed) bool { return slices.EqualFunc(p.texts, other.texts, bytes.Equal) }

// Objects returns what the set applies. It leaves out a text that is not YAML, of which validation warns.
func (p Packed) Objects() []*manifest.Object {
	parsed, _ := syncx.Each(syncx.Cores(), p.texts, func(text []byte) ([]*manifest.Object, error) {
		return manifest.Parse(payloadKey, text, nil)
	})
	return slices.Concat(parsed...)
}

// HoldsData reports whether deleting an object would also delete what users have stored, so that it stays when its add-on drops it.
func HoldsData(key manifest.Key) bool {
	isVolume := key.Group == "" && (key.Kind == "PersistentVolumeClaim" || key.Kind == "PersistentVolume")
	return key.GroupKind == kinds.CRD || key.GroupKind == kinds.Namespace || isVolume
}

// SecretsIn returns the values of the Secrets that a set applies from some payloads.
func SecretsIn(set *manifest.Object, payloads manifest.Index) (secrets []string) {
	for _, object := range packedFrom(set, payloads).Objects() {
		if object.GroupKind() == kinds.Secret {
			secrets = slices.AppendSeq(secrets, maps.Values(kinds.SecretTexts(object)))
		}
	}
	return secrets
}
