package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Mention is a field of an object's spec that may name another object. Providers write references in many
// forms, so it errs on the side of a match: a false one only keeps an object.
type Mention struct {
	// Path leads to the name.
	Path manifest.Path
	// Kind is empty if the reference states none. Namespace is "" if it can be any.
	Kind            schema.GroupKind
	Namespace, Name string
	// field is the name of the field that holds the reference, in lower case, such as identityref or secretname.
	field string
}

// referenceWords are those of which the name of a field has one, if it holds a reference as plain text.
var referenceWords = []string{"name", "ref", "secret", "configmap", "template", "credential"}

// Mentions returns the fields of an object's spec that may name another object.
func Mentions(object *manifest.Object) (found []Mention) {
	spec := object.Object["spec"]
	manifest.Walk(spec, func(path manifest.Path, content any) {
		name, _ := content.(string)
		if name == "" || len(name) > validation.DNS1123SubdomainMaxLength || len(path) == 0 {
			return
		}
		mention := Mention{Name: name, field: lastField(path)}
		parent := path[:len(path)-1]
		fields, _ := parent.In(spec).(map[string]any)
		holder := manifest.New(fields)
		switch {
		case path[len(path)-1] == "name":
			mention.Kind, mention.field = kinds.Referent(fields), lastField(parent)
			mention.Namespace = holder.Text("namespace")
		case !slices.ContainsFunc(referenceWords, func(word string) bool { return strings.Contains(mention.field, word) }):
			return
		default:
			// secretName may have a secretNamespace beside it.
			stem := strings.TrimSuffix(path[len(path)-1], "Name")
			mention.Namespace = cmp.Or(holder.Text(stem+"Namespace"), holder.Text("namespace"))
		}
		mention.Path, mention.Namespace = slices.Concat(manifest.Path{"spec"}, path), cmp.Or(mention.Namespace, object.GetNamespace())
		found = append(found, mention)
	})
	for _, ref := range classReference(object) {
		found = append(found, Mention{Path: ref.NamePath, Kind: ref.Key.GroupKind, Namespace: ref.Key.Namespace, Name: ref.Key.Name})
	}
	return found
}

// lastField returns the last step of a path that is no index of a list, in lower case.
func lastField(path manifest.Path) string {
	for _, step := range slices.Backward(path) {
		if _, err := strconv.Atoi(step); err != nil {
			return strings.ToLower(step)
		}
	}
	return ""
}

// Names reports whether the mention may be of an object.
func (m Mention) Names(key manifest.Key) bool {
	inNamespace := key.Namespace == "" || m.Namespace == "" || m.Namespace == key.Namespace
	return m.Name == key.Name && inNamespace && m.Fits(key.GroupKind)
}

// Fits reports whether the mention may be of an object of a kind. Without a stated kind, the field's name decides:
// identityRef fits an AcmeIdentity, and any reference fits a Secret and a ConfigMap.
func (m Mention) Fits(kind schema.GroupKind) bool {
	if m.Kind.Kind != "" {
		return m.Kind.Kind == kind.Kind && (m.Kind.Group == "" || m.Kind.Group == kind.Group)
	}
	lower := strings.ToLower(kind.Kind)
	word := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(m.field, "s"), "name"), "ref")
	if kind == kinds.Secret || kind == kinds.ConfigMap {
		return strings.Contains(m.field, lower) || strings.Contains(m.field, "credential") || strings.Contains(m.field, "ref")
	}
	return len(word) > len("ref") && strings.HasSuffix(lower, word)
}

// Among returns the objects that the mention may be of, in a fixed order.
func (m Mention) Among(objects manifest.Index) (keys []manifest.Key) {
	for key := range objects {
		if m.Names(key) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b manifest.Key) int {
		return cmp.Or(cmp.Compare(a.GroupKind.String(), b.GroupKind.String()), cmp.Compare(a.Namespace, b.Namespace))
	})
	return keys
}

// RefersTo reports whether an object's spec may name another object.
func RefersTo(object *manifest.Object, key manifest.Key) bool {
	return slices.ContainsFunc(Mentions(object), func(mention Mention) bool { return mention.Names(key) })
}

// ClusterName returns the name of the cluster that an object says it is part of, in its own namespace, or "".
func ClusterName(object *manifest.Object) string {
	switch kind := object.GroupKind(); {
	case kind == kinds.Cluster:
		return object.GetName()
	case kind.Group == kinds.CoreGroup && object.Text("spec", "clusterName") != "":
		return object.Text("spec", "clusterName")
	}
	return object.Text("metadata", "labels", ClusterNameLabel)
}

// ClusterSelector returns that of an add-on such as a ClusterResourceSet, or nil. An empty one selects no cluster for
// a ClusterResourceSet, and all for other add-ons.
func ClusterSelector(addon *manifest.Object) labels.Selector {
	fields, _ := manifest.Path{"spec", "clusterSelector"}.In(addon.Object).(map[string]any)
	var given metav1.LabelSelector
	if fields == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &given) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&given)
	if err != nil || selector.Empty() && addon.GroupKind() == kinds.ClusterResourceSet {
		return nil
	}
	return selector
}
