package validate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// resourceSetSecret is the type that a Secret needs for a ClusterResourceSet to read it.
const resourceSetSecret = kinds.AddonsGroup + "/resource-set"

// A reference names an object. An empty group or namespace matches any.
type reference struct {
	group, kind, namespace, name string
}

// An index finds the objects of a manifest.
type index struct {
	checks []*check
	parsed *yamldoc.Reuser
	byKind map[schema.GroupKind][]*manifest.Object
	// machines returns the labels of the clusters' machines.
	machines func() map[machineLabel][]labels.Set
	byName   map[[2]string][]*check
	names    map[string][]string
	first    map[manifest.Key]*check
	// payloads holds the objects whose content was checked for a ClusterResourceSet.
	payloads map[*check]bool
}

func newIndex(checks []*check, parsed *yamldoc.Reuser) *index {
	x := &index{
		checks: checks, byKind: map[schema.GroupKind][]*manifest.Object{},
		parsed: parsed, byName: map[[2]string][]*check{}, names: map[string][]string{},
		first: map[manifest.Key]*check{}, payloads: map[*check]bool{},
	}
	x.machines = sync.OnceValue(x.machineLabels)
	for _, c := range checks {
		x.byKind[c.object.GroupKind()] = append(x.byKind[c.object.GroupKind()], c.object)
		kind, name := c.object.GetKind(), c.object.GetName()
		x.byName[[2]string{kind, name}], x.names[kind] = append(x.byName[[2]string{kind, name}], c), append(x.names[kind], name)
		if x.first[c.object.Key()] == nil {
			x.first[c.object.Key()] = c
		}
	}
	return x
}

func (x *index) find(ref reference) *check {
	for _, c := range x.byName[[2]string{ref.kind, ref.name}] {
		key := c.object.Key()
		if (ref.group == "" || ref.group == key.Group) && (ref.namespace == "" || key.Namespace == "" || ref.namespace == key.Namespace) {
			return c
		}
	}
	return nil
}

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
	switch first := x.first[c.object.Key()]; {
	case first == c || c.object.GetName() == "":
	case first.object.File != c.object.File && first.object.Node != nil && c.object.Overlay == "" && len(c.object.Slots) == 0:
		c.report(Warning, RuleDuplicate, "", first.object.File+" has this object too, in another form; applying both keeps only the later one")
	default:
		c.report(Warning, RuleDuplicate, "", "the manifest holds this object twice; applying it keeps only the later one")
	}
	namespace := c.object.GetNamespace()
	if name, classNamespace := kinds.ClassOf(c.object); name != "" {
		path := manifest.Path{"spec", "topology", "classRef", "name"}
		if path.In(c.object.Object) == nil {
			path = manifest.Path{"spec", "topology", "class"}
		}
		c.follow(x, path, reference{kind: kinds.ClusterClass.Kind, name: name, namespace: cmp.Or(classNamespace, namespace)})
	}
	if name := c.object.Text("spec", "clusterName"); name != "" && c.object.GroupKind().Group == kinds.CoreGroup {
		c.follow(x, manifest.Path{"spec", "clusterName"}, reference{kind: kinds.Cluster.Kind, name: name, namespace: namespace})
	}
	isResourceSet := c.object.GroupKind() == kinds.ClusterResourceSet
	manifest.Walk(c.object.Object["spec"], func(path manifest.Path, value any) {
		fields, _ := value.(map[string]any)
		if fields["kind"] == nil || len(path) == 0 || slices.Contains(path, "patches") {
			return
		}
		target, last := manifest.New(fields), path[len(path)-1]
		ref := reference{kind: target.GetKind(), name: target.Text("name"), namespace: cmp.Or(target.Text("namespace"), namespace),
			group: kinds.Referent(fields).Group}
		if ref.name == "" || !isResourceSet && last != "ref" && !strings.HasSuffix(last, "Ref") {
			return
		}
		found := c.follow(x, slices.Concat(manifest.Path{"spec"}, path, manifest.Path{"name"}), ref)
		if found != nil && isResourceSet && !x.payloads[found] && !IsEncrypted(found.object) {
			x.payloads[found] = true
			c.payload(found, x.parsed)
		}
	})
}

func (c *check) follow(x *index, path manifest.Path, ref reference) *check {
	if found := x.find(ref); found != nil {
		return found
	}
	problem := fmt.Sprintf("refers to %s/%s, which is not in the manifest", ref.kind, ref.name)
	if others := x.byName[[2]string{ref.kind, ref.name}]; len(others) > 0 {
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

// payload checks what a ClusterResourceSet would apply from a Secret or a ConfigMap.
func (c *check) payload(holder *check, parsed *yamldoc.Reuser) {
	reporter := &check{object: holder.object}
	isSecret := holder.object.GroupKind() == kinds.Secret
	if isSecret && holder.object.Text("type") != resourceSetSecret {
		reporter.report(Warning, RulePayload, "type", fmt.Sprintf("%s reads only Secrets of type %s", c.object, resourceSetSecret))
	}
	for _, name := range []string{"data", "stringData"} {
		entries, _ := holder.object.Object[name].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			data := []byte(holder.object.Text(name, key))
			if isSecret && name == "data" {
				data, _ = base64.StdEncoding.DecodeString(string(data)) // the Secret's own check reports bad base64
			}
			if err := checkPayload(key, data, parsed); err != nil {
				reporter.report(Warning, RulePayload, name+"."+key,
					fmt.Sprintf("%s cannot apply this, as it is not YAML of Kubernetes objects: %v", c.object, err))
			}
		}
	}
	c.findings = append(c.findings, reporter.findings...)
}

func checkPayload(key string, data []byte, parsed *yamldoc.Reuser) error {
	source, err := fileset.DecodeSource(key, data)
	if err != nil {
		return err
	}
	roots, err := parsed.Parse(key, 0, string(source))
	for _, root := range roots {
		objects := []*yaml.Node{root}
		// Core also takes a JSON list of objects.
		if root.Kind == yaml.SequenceNode {
			objects = root.Content
		}
		for _, object := range objects {
			if yamldoc.Text(object, "kind") == "" {
				return fmt.Errorf("%s:%d: not a map with a kind", key, object.Line)
			}
		}
	}
	return err
}
