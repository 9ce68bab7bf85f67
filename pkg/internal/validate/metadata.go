package validate

import (
	"cmp"
	"maps"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// metadata checks the name, the labels and the rest of an object's metadata.
func (c *check) metadata(namespaced bool, validName apivalidation.ValidateNameFunc) {
	var meta metav1.ObjectMeta
	if !c.decode(c.object.Object["metadata"], manifest.Path{"metadata"}, &meta) {
		c.stored.Object["metadata"] = map[string]any{"name": c.object.GetName()}
		return
	}
	// The server fills these in before it validates.
	meta.Namespace = cmp.Or(meta.Namespace, metav1.NamespaceDefault)
	if !namespaced {
		meta.Namespace = ""
	}
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName + "x"
	}
	meta.Generation, meta.ManagedFields = 0, nil
	path := field.NewPath("metadata")
	errs := apivalidation.ValidateObjectMeta(&meta, namespaced, validName, path)
	if meta.ResourceVersion != "" {
		c.report(Warning, RuleMetadata, "metadata.resourceVersion", "is left from a live object; applying fails once that has changed")
	}
	// The server blames the whole map; the key says more, and leads to the variable.
	keys := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(meta.Labels)) {
		keys[meta.Labels[key]], keys[key] = key, key
	}
	for _, err := range errs {
		if bad, _ := err.BadValue.(string); err.Field == "metadata.labels" && keys[bad] != "" {
			err.Field += "." + keys[bad]
		}
	}
	c.reportAll(RuleMetadata, errs)
}
