package topology

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// placeholder stands for the random part of a name, so that the same inputs give the same objects.
const placeholder = "xxxxx"

// stabilizeNamingTemplates takes the randomness out of the names that a class spells itself.
func stabilizeNamingTemplates(class *clusterv1.ClusterClass) {
	templates := []*string{&class.Spec.Infrastructure.Naming.Template, &class.Spec.ControlPlane.Naming.Template}
	for i := range class.Spec.Workers.MachineDeployments {
		templates = append(templates, &class.Spec.Workers.MachineDeployments[i].Naming.Template)
	}
	for i := range class.Spec.Workers.MachinePools {
		templates = append(templates, &class.Spec.Workers.MachinePools[i].Naming.Template)
	}
	for _, template := range templates {
		*template = strings.ReplaceAll(*template, ".random", `"`+placeholder+`"`)
	}
}

// randomNames returns the names that end in random letters: those of templates, those that the class does not spell,
// and those that were cut to the longest length.
func randomNames(state *scope.ClusterState, class *clusterv1.ClusterClass) (names []string) {
	const longest = 63
	named := func(name, template string) {
		if template == "" || len(name) == longest {
			names = append(names, name)
		}
	}
	generated := func(objects ...*unstructured.Unstructured) {
		for _, object := range objects {
			if object != nil {
				named(object.GetName(), "")
			}
		}
	}
	named(state.InfrastructureCluster.GetName(), class.Spec.Infrastructure.Naming.Template)
	named(state.ControlPlane.Object.GetName(), class.Spec.ControlPlane.Naming.Template)
	generated(state.ControlPlane.InfrastructureMachineTemplate)
	templates := map[string]string{}
	for _, workers := range class.Spec.Workers.MachineDeployments {
		templates[workers.Class] = workers.Naming.Template
	}
	for _, entry := range state.Cluster.Spec.Topology.Workers.MachineDeployments {
		workers := state.MachineDeployments[entry.Name]
		named(workers.Object.Name, templates[entry.Class])
		generated(workers.BootstrapTemplate, workers.InfrastructureMachineTemplate)
	}
	for _, workers := range class.Spec.Workers.MachinePools {
		templates[workers.Class] = workers.Naming.Template
	}
	for _, entry := range state.Cluster.Spec.Topology.Workers.MachinePools {
		workers := state.MachinePools[entry.Name]
		named(workers.Object.Name, templates[entry.Class])
		generated(workers.BootstrapObject, workers.InfrastructureMachinePoolObject)
	}
	return names
}

// stabilizeNames replaces the random end of each name, wherever the name stands.
func stabilizeNames(objects []*manifest.Object, state *scope.ClusterState, class *clusterv1.ClusterClass) {
	kindOf := map[string]string{}
	for _, object := range objects {
		if kindOf[object.GetName()] == "" {
			kindOf[object.GetName()] = object.GetKind()
		}
	}
	var pairs []string
	taken := map[string]int{}
	for _, name := range randomNames(state, class) {
		stem, end := name[:len(name)-len(placeholder)], placeholder
		if count := taken[kindOf[name]+"/"+stem]; count > 0 {
			end = fmt.Sprintf("x%04d", count)
		}
		taken[kindOf[name]+"/"+stem]++
		pairs = append(pairs, name, stem+end)
	}
	replacer := strings.NewReplacer(pairs...)
	for _, object := range objects {
		manifest.Walk(object.Object, func(path manifest.Path, value any) {
			if text, isText := value.(string); isText {
				path.Set(object.Object, replacer.Replace(text))
			}
		})
	}
}
