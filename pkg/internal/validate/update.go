package validate

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// update judges the change from the object's old form.
func (c *check) update(ctx context.Context, v *Validator, x *index) {
	if c.old == nil {
		return
	}
	c.removedClass(x)
	if IsEncrypted(c.object) || IsEncrypted(c.old.object) || reflect.DeepEqual(c.stored.Object, c.old.stored.Object) {
		return
	}
	if c.object.GetAPIVersion() == c.old.object.GetAPIVersion() && c.definition != nil {
		c.transitionRules(ctx, v)
	}
	c.versionStep(x)
	if hook := webhooks()[c.object.GroupKind()]; hook != nil {
		hook.admitUpdate(webhookContext(ctx), c)
	}
	// The topology controller gives its templates new names itself.
	if c.comparable().GetAPIVersion() == c.old.comparable().GetAPIVersion() && c.origin == nil {
		c.immutable()
	}
}

// removedClass refuses a change that drops the class of a Cluster which still names it.
func (c *check) removedClass(x *index) {
	if c.old.expansion == nil {
		return
	}
	class := c.old.expansion.class.object
	if name, _ := kinds.ClassOf(c.object); name == class.GetName() && x.first[class.Key()] == nil {
		problem := "the ClusterClass " + name + " is removed while this cluster uses it"
		c.report(Error, RuleUpdate, "spec.topology", problem).Fix = "keep the class"
	}
}

// frozenFields are those that cannot change in a Secret or a ConfigMap that is marked immutable.
var frozenFields = []string{"data", "stringData", "binaryData", "immutable"}

func (c *check) immutable() {
	changes := func(name string) bool {
		return !reflect.DeepEqual(c.comparable().Object[name], c.old.comparable().Object[name])
	}
	switch kind := c.object.GroupKind(); {
	case kinds.IsTemplate(kind.Kind) && strings.HasSuffix(kind.Group, kinds.CoreGroup) && changes("spec"):
		c.report(Error, RuleUpdate, "spec", "the template changes and keeps its name, so it would be refused, or reach no running machine").
			Fix = "give it a new name, as the gitops layout and hashed templates do"
	case kind == kinds.Secret && changes("type"):
		c.report(Error, RuleUpdate, "type", "a Secret's type cannot change").Fix = "give it a new name"
	case kinds.IsBuiltin(kind.Group) && c.old.object.Object["immutable"] == true && slices.ContainsFunc(frozenFields, changes):
		c.report(Error, RuleUpdate, "", "the object is immutable").Fix = "give it a new name"
	}
}

// transitionRules runs the CEL rules that compare a field with its old value.
func (c *check) transitionRules(ctx context.Context, v *Validator) {
	version := c.definition.Version(c.object.GroupVersionKind().Version)
	if version == nil || !strings.Contains(string(version.JSON), "oldSelf") || c.hasError() {
		return
	}
	schema, err := version.Schema()
	if err != nil {
		return // the object's own check has failed with it
	}
	rules, _ := v.transitions.Get(version, func() (*cel.Validator, error) {
		return cel.NewValidator(schema, true, celconfig.PerCallLimit), nil
	})
	errs, _ := rules.Validate(ctx, nil, schema, c.stored.Object, c.old.stored.Object, celconfig.RuntimeCELCostBudget)
	c.reportAll(RuleUpdate, slices.DeleteFunc(errs, func(err *field.Error) bool { return c.hasFinding(err.Field) }))
}

// versionStep refuses a control plane's step down, or over a minor version.
func (c *check) versionStep(x *index) {
	path := manifest.Path{"spec", "version"}
	classRef := classOf(c.object)
	switch {
	case c.origin != nil:
		return
	case classRef.name != "":
		path = manifest.Path{"spec", "topology", "version"}
	case !strings.HasSuffix(c.object.GetKind(), "ControlPlane"):
		return
	}
	var class *manifest.Object
	if found := x.find(classRef); found != nil {
		class = found.object
	}
	if step := contract.CheckStep(c.old.object.Text(path...), c.object.Text(path...), contract.ChainsUpgrades(class)); step != nil {
		c.report(Error, RuleUpdate, path.String(), step.Problem).Fix = step.Fix
	}
}

// align gives an object and its old form, if their API versions differ, forms that can be compared. Only a cluster can convert
// a provider's own kinds, so those stay as they are.
func (c *check) align(ctx context.Context, old *check) {
	hook := webhooks()[c.object.GroupKind()]
	if old == nil || hook == nil || IsEncrypted(c.object) || c.object.GetAPIVersion() == old.object.GetAPIVersion() {
		return
	}
	if now, before := hook.converted(ctx, c.stored), hook.converted(ctx, old.stored); now != nil && before != nil {
		c.aligned, old.aligned = now, before
	}
}

// comparable returns the object as it is compared with its other form.
func (c *check) comparable() *manifest.Object { return cmp.Or(c.aligned, c.stored) }
