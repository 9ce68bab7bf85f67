package validate

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate/builtin"
)

// oldestServer is the minor version of Kubernetes whose removed APIs count as gone everywhere.
const oldestServer = 29

// builtin checks one of Kubernetes' own kinds against its Go type, and by the server's further rules.
func (c *check) builtin(ctx context.Context) {
	gvk := c.object.GroupVersionKind()
	namespaced, _ := kinds.NoCRDs.Namespaced(gvk.GroupKind())
	validName := apivalidation.NameIsDNSSubdomain
	switch {
	case gvk.Group == "rbac.authorization.k8s.io":
		validName = func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	case gvk.Group == "" && (gvk.Kind == kinds.Namespace.Kind || gvk.Kind == "Service"):
		validName = apivalidation.NameIsDNSLabel
	}
	c.metadata(namespaced, validName)
	goType := kinds.GoType(gvk)
	if goType == nil {
		c.unknownBuiltin()
		return
	}
	typed := reflect.New(goType).Interface()
	if lifecycle, ok := typed.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		if _, minor := lifecycle.APILifecycleRemoved(); minor <= oldestServer {
			c.report(Error, RuleVersion, "apiVersion", fmt.Sprintf("%s is not served since Kubernetes 1.%d", gvk.GroupVersion(), minor))
		}
	}
	body := maps.Clone(c.object.Object)
	delete(body, "metadata")
	if !c.decode(body, nil, typed) {
		return
	}
	if object, ok := typed.(metav1.Object); ok {
		object.SetName(c.object.GetName())
		object.SetAnnotations(c.object.GetAnnotations())
	}
	// The name and the annotations are for the rules of the other fields, and have been judged.
	c.reportAll(RuleSchema, slices.DeleteFunc(builtin.Check(ctx, typed.(runtime.Object)), func(err *field.Error) bool {
		return c.hasFinding(err.Field)
	}))
}

func (c *check) unknownBuiltin() {
	gvk := c.object.GroupVersionKind()
	switch known := kinds.BuiltinKinds(gvk.Group); {
	case slices.Contains(known, gvk.Kind), gvk.GroupKind() == kinds.CRD:
		c.report(Error, RuleVersion, "apiVersion", fmt.Sprintf("version %s is not served", gvk.Version))
	case len(known) > 0:
		problem := fmt.Sprintf("Kubernetes has no kind %s in %s", gvk.Kind, gvk.GroupVersion())
		c.report(Error, RuleUnknownKind, "kind", problem).Nearest = message.Nearest(gvk.Kind, known)
	}
}
