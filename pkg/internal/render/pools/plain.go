package pools

import (
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// plainObjects turns a copy of a MachineDeployment or MachinePool, and of its templates, into the pool.
func (p Pool) plainObjects(w workers, name string, objects []*manifest.Object, plan Plan) ([]*manifest.Object, error) {
	group := w.group
	spec, hasSpec := group.Object["spec"].(map[string]any)
	if !hasSpec {
		return nil, fmt.Errorf("the plan's %s has no spec to follow", group)
	}
	added := append([]*manifest.Object{group}, w.templates()...)
	if check := copyHealthCheck(objects, group.GetName(), name); check != nil {
		added = append(added, check)
	}
	rename(added, name, objects, w.referents)
	if w.bootstrap != nil {
		group.Put(name, contract.BootstrapPath.With("name")...)
	}
	if w.infrastructure != nil {
		group.Put(name, contract.InfrastructurePath.With("name")...)
	}
	p.setLabelAndSize(group, spec)
	if group.GroupKind() == kinds.MachineDeployment {
		// Each must select only its own machines.
		group.Put(name, "spec", "selector", "matchLabels", clusterv1.MachineDeploymentNameLabel)
		group.Put(name, "spec", "template", "metadata", "labels", clusterv1.MachineDeploymentNameLabel)
		if p.Zone != "" {
			group.Put(p.Zone, "spec", "template", "spec", "failureDomain")
		}
	} else {
		if p.Zone != "" {
			spec["failureDomains"] = []any{p.Zone}
		}
		// A cloud knows a managed pool by a short name of its own.
		if w.infrastructure != nil {
			replaceTexts(w.infrastructure, func(text string) string {
				if text == w.name {
					return p.Name
				}
				return text
			})
		}
	}
	replicas, _ := spec["replicas"].(int64)
	more, err := p.setNodes(w, replicas, plan)
	return append(added, more...), err
}

// copyHealthCheck returns a copy, for the pool, of the first MachineHealthCheck that selects a group by its name, or nil.
func copyHealthCheck(objects []*manifest.Object, group, pool string) *manifest.Object {
	for _, object := range objects {
		if object.GroupKind() != kinds.MachineHealthCheck {
			continue
		}
		copied, selectsGroup := clone(object), false
		selector, _ := manifest.Path{"spec", "selector"}.In(copied.Object).(map[string]any)
		manifest.Walk(selector, func(path manifest.Path, value any) {
			if list, _ := value.([]any); slices.Contains(list, any(group)) {
				selectsGroup = true
				path.Set(selector, []any{pool})
			} else if text, _ := value.(string); text == group && path[0] == "matchLabels" {
				selectsGroup = true
				path.Set(selector, pool)
			}
		})
		if selectsGroup {
			return copied
		}
	}
	return nil
}

// rename gives copies a name. It also replaces their old names within them, and at the start of a text, as in the
// Secret that a provider makes for each template. The name of another object of the plan, or of a referent, stays.
func rename(copies []*manifest.Object, name string, objects, referents []*manifest.Object) {
	var old []string
	for _, object := range copies {
		if object.GetName() != first(objects, kinds.Cluster.Kind, "").GetName() {
			old = append(old, object.GetName())
		}
	}
	slices.SortFunc(old, func(a, b string) int { return len(b) - len(a) })
	isOther := func(text string) bool {
		isReferent := slices.ContainsFunc(referents, func(object *manifest.Object) bool { return object.GetName() == text })
		return isReferent || slices.ContainsFunc(objects, func(object *manifest.Object) bool {
			isCopied := slices.ContainsFunc(copies, func(c *manifest.Object) bool { return c.GetKind() == object.GetKind() })
			return object.GetName() == text && !isCopied
		})
	}
	for _, object := range copies {
		replaceTexts(object, func(text string) string {
			for _, from := range old {
				rest, starts := strings.CutPrefix(text, from)
				if starts && text != name && (rest == "" || rest[0] == '-') && !isOther(text) {
					return name + rest
				}
			}
			return text
		})
	}
	for _, object := range copies {
		object.SetName(name)
	}
}

func replaceTexts(object *manifest.Object, replace func(string) string) {
	manifest.Walk(object.Object, func(path manifest.Path, value any) {
		if text, isText := value.(string); isText && !slices.Equal(path, manifest.Path{"metadata", "namespace"}) {
			path.Set(object.Object, replace(text))
		}
	})
}
