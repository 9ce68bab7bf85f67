package pools

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

func classOf(cluster *manifest.Object, objects []*manifest.Object) *manifest.Object {
	name, _ := kinds.ClassOf(cluster)
	return first(objects, kinds.ClusterClass.Kind, name)
}

func topologyWorkers(cluster *manifest.Object, objects []*manifest.Object) (all []workers) {
	class := classOf(cluster, objects)
	for _, list := range contract.WorkerLists {
		for _, fields := range cluster.Maps("spec", "topology", "workers", list) {
			entry := manifest.New(fields)
			w := workers{name: entry.Text("name"), group: entry, list: list, variables: map[string]any{}}
			if definition := workerClass(class, w); definition != nil {
				w.bootstrap = referent(objects, definition, templateRef(definition, "bootstrap"))
				w.infrastructure = referent(objects, definition, templateRef(definition, "infrastructure"))
			}
			for _, variable := range cluster.Maps("spec", "topology", "variables") {
				if name, _ := variable["name"].(string); class == nil || patchesWith(class, w, name) {
					w.variables[name] = variable["value"]
				}
			}
			all = append(all, w)
		}
	}
	return all
}

func workerClass(class *manifest.Object, w workers) *manifest.Object {
	if class == nil {
		return nil
	}
	for _, definition := range class.Maps("spec", "workers", w.list) {
		if definition["class"] == w.group.Text("class") {
			return manifest.New(definition)
		}
	}
	return nil
}

// templateRef returns where a class of workers names a template, in either API version.
func templateRef(definition *manifest.Object, part string) manifest.Path {
	if definition.Object["template"] != nil {
		return manifest.Path{"template", part, "ref"}
	}
	return manifest.Path{part, "templateRef"}
}

// selects reports whether a patch's definition is for the class of some workers, and returns the path of its list of names.
func selects(definition map[string]any, w workers) (manifest.Path, bool) {
	return contract.SelectsWorkers(definition, w.list, w.group.Text("class"))
}

// patchesWith reports whether a class may patch some workers with a variable.
func patchesWith(class *manifest.Object, w workers, variable string) bool {
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(variable) + `\b`)
	usesVariable := func(definition map[string]any) bool {
		_, selected := selects(definition, w)
		return selected && word.MatchString(fmt.Sprint(definition["jsonPatches"]))
	}
	return slices.ContainsFunc(class.Maps("spec", "patches"), func(patch map[string]any) bool {
		return patch["external"] != nil || slices.ContainsFunc(manifest.New(patch).Maps("definitions"), usesVariable)
	})
}

// addEntry adds the pool to the Cluster's topology, and returns the templates that it needs for itself.
func (p Pool) addEntry(own, base workers, name string, objects []*manifest.Object, plan Plan) ([]*manifest.Object, error) {
	cluster, entry := first(objects, kinds.Cluster.Kind, ""), own.group
	if slices.ContainsFunc(topologyWorkers(cluster, nil), func(w workers) bool { return w.name == p.Name }) {
		return nil, errors.New("the plan has workers of that name already; choose another")
	}
	entry.Object["name"] = p.Name
	p.setLabelAndSize(entry, entry.Object)
	if p.Zone != "" && own.list == "machinePools" {
		entry.Object["failureDomains"] = []any{p.Zone}
	} else if p.Zone != "" {
		entry.Object["failureDomain"] = p.Zone
	}
	for _, variable := range slices.Sorted(maps.Keys(own.variables)) {
		overrides, _ := manifest.Path{"variables", "overrides"}.In(entry.Object).([]any)
		overridden := slices.ContainsFunc(overrides, func(item any) bool { return manifest.Path{"name"}.In(item) == variable })
		if value := own.variables[variable]; !overridden && !reflect.DeepEqual(value, base.variables[variable]) {
			entry.Put(append(overrides, map[string]any{"name": variable, "value": value}), "variables", "overrides")
		}
	}
	replicas, _ := entry.Object["replicas"].(int64)
	added, err := p.setNodes(own, replicas, plan)
	if err != nil {
		return nil, err
	}
	templates := func(w workers) workers { return workers{bootstrap: w.bootstrap, infrastructure: w.infrastructure} }
	if !templates(own).equal(templates(base)) {
		if workerClass(classOf(cluster, objects), own) == nil {
			return nil, fmt.Errorf("the ClusterClass has no class of workers called %q", entry.Text("class"))
		}
		// Core's schema sets this limit.
		const mostClasses = 100
		if len(classOf(cluster, objects).Maps("spec", "workers", own.list)) >= mostClasses {
			return nil, fmt.Errorf("it needs a class of workers of its own, and a ClusterClass has at most %d", mostClasses)
		}
		added = append(added, addClass(own, name, cluster, objects)...)
	}
	entries, _ := manifest.Path{"spec", "topology", "workers", own.list}.In(cluster.Object).([]any)
	cluster.Put(append(entries, entry.Object), "spec", "topology", "workers", own.list)
	return added, nil
}

// addClass gives the pool a class of workers, with templates of its own. The ClusterClass then is this cluster's alone,
// so it takes the cluster's name.
func addClass(w workers, name string, cluster *manifest.Object, objects []*manifest.Object) (templates []*manifest.Object) {
	class := classOf(cluster, objects)
	definition := workerClass(class, w).Copy()
	definition.Object["class"] = name
	addTemplate := func(part string, template *manifest.Object) {
		if template != nil {
			template.SetName(name)
			definition.Put(name, templateRef(definition, part).With("name")...)
			templates = append(templates, template)
		}
	}
	addTemplate("bootstrap", w.bootstrap)
	addTemplate("infrastructure", w.infrastructure)
	classes, _ := manifest.Path{"spec", "workers", w.list}.In(class.Object).([]any)
	class.Put(append(classes, definition.Object), "spec", "workers", w.list)
	for _, patch := range class.Maps("spec", "patches") {
		for _, definition := range manifest.New(patch).Maps("definitions") {
			if path, selected := selects(definition, w); selected {
				names, _ := path.In(definition).([]any)
				path.Set(definition, append(names, name))
			}
		}
	}
	w.group.Object["class"] = name
	if own := "-of-" + cluster.GetName(); !strings.HasSuffix(class.GetName(), own) {
		class.SetName(class.GetName() + own)
		cluster.Put(class.GetName(), kinds.ClassNamePath(cluster)...)
	}
	return templates
}
