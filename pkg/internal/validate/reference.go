package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Dangling returns the references among objects that lead to none of them.
func Dangling(objects []*manifest.Object) []Finding {
	checks := make([]*check, len(objects))
	for i, object := range objects {
		checks[i] = &check{object: object}
	}
	var findings []Finding
	x := newIndex(checks, new(yamldoc.Reuser))
	for _, c := range checks {
		c.references(x)
		findings = append(findings, c.findings...)
	}
	return slices.DeleteFunc(findings, func(finding Finding) bool { return finding.Rule != RuleReference })
}

// references warns of each reference that leads nowhere in the manifest. Its target may exist on
// the cluster, so it is not an error.
func (c *check) references(x *index) {
	if IsEncrypted(c.object) {
		return
	}
	c.duplicate(x)
	namespace := c.object.GetNamespace()
	if class := classOf(c.object); class.name != "" {
		c.follow(x, kinds.ClassNamePath(c.object), class)
	}
	if name := c.object.Text("spec", "clusterName"); name != "" && c.object.GroupKind().Group == kinds.CoreGroup {
		c.follow(x, manifest.Path{"spec", "clusterName"}, reference{kind: kinds.Cluster.Kind, name: name, namespace: namespace})
	}
	isResourceSet := c.object.GroupKind() == kinds.ClusterResourceSet
	var holders []*check
	manifest.Walk(c.object.Object["spec"], func(path manifest.Path, value any) {
		fields, _ := value.(map[string]any)
		if len(fields) == 0 || len(path) == 0 || slices.Contains(path, "patches") {
			return
		}
		c.contractReference(path, fields)
		if fields["kind"] == nil {
			return
		}
		target, last := manifest.New(fields), path[len(path)-1]
		ref := reference{kind: target.GetKind(), name: target.Text("name"), namespace: cmp.Or(target.Text("namespace"), namespace),
			group: kinds.Referent(fields).Group}
		if ref.name == "" || !isResourceSet && last != "ref" && !strings.HasSuffix(last, "Ref") {
			return
		}
		found := c.follow(x, slices.Concat(manifest.Path{"spec"}, path, manifest.Path{"name"}), ref)
		// A bundle's add-on was judged object by object before it was packed.
		if found != nil && isResourceSet && !x.payloads[found] && !IsEncrypted(found.object) && addon.NameOf(found.object) == "" {
			x.payloads[found] = true
			holders = append(holders, found)
		}
	})
	found, _ := syncx.Map(syncx.Cores(), holders, func(holder *check) ([]Finding, error) { return c.payload(holder, x.parsed), nil })
	c.findings = append(c.findings, slices.Concat(found...)...)
}

// contractReference refuses a reference to a provider's object without a kind or a group. The schemas of v1beta1 take one.
func (c *check) contractReference(path manifest.Path, fields map[string]any) {
	isContract := slices.Contains([]string{"infrastructureRef", "controlPlaneRef", "configRef"}, path[len(path)-1])
	if !isContract || c.object.GroupVersionKind().Version != "v1beta1" || webhooks()[c.object.GroupKind()] == nil {
		return
	}
	if target := kinds.Referent(fields); target.Kind == "" || target.Group == "" {
		c.report(Error, RuleSchema, "spec."+path.String(), "must have a kind, and an apiVersion with a group")
	}
}

// duplicate warns of an object that has the key of an earlier one.
func (c *check) duplicate(x *index) {
	switch first := x.first[c.object.Key()]; {
	case first == c || c.object.GetName() == "":
	case first.object.File != c.object.File && first.object.Node != nil && c.object.Overlay == "" && len(c.object.Slots) == 0:
		problem := first.object.File + " has this object too, in another form; applying both keeps only the later one"
		c.report(Warning, RuleDuplicate, "", problem)
	default:
		c.report(Warning, RuleDuplicate, "", "the manifest holds this object twice; applying it keeps only the later one")
	}
}

// follow returns the object that a reference names. If there is none, it warns and returns nil.
func (c *check) follow(x *index, path manifest.Path, ref reference) *check {
	if found := x.find(ref); found != nil {
		return found
	}
	problem := fmt.Sprintf("refers to %s/%s, which is not in the manifest", ref.kind, ref.name)
	if others := x.byName[kindAndName{ref.kind, ref.name}]; len(others) > 0 {
		key := others[0].object.Key()
		c.report(Warning, RuleReference, path.String(),
			fmt.Sprintf("%s; the one that is has group %q and namespace %q", problem, key.Group, key.Namespace))
		return nil
	}
	// Comparing every broken reference with every name of a huge manifest would take quadratic time.
	names := x.names[ref.kind]
	c.report(Warning, RuleReference, path.String(), problem).Nearest = message.Nearest(ref.name, names[:min(len(names), 200)])
	return nil
}
