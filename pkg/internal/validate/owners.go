package validate

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// owners warns of a group's count or machines that two parties would both manage.
func (c *check) owners(x *index) {
	if !contract.IsWorkers(c.object.GroupKind()) || c.origin != nil {
		return
	}
	if c.at(manifest.Path{"spec", "replicas"}) != nil && contract.LimitsOf(c.object).IsSet {
		c.report(Warning, RuleWiring, "spec.replicas", "each time that this is applied, it would undo what the autoscaler has done").
			Fix = "leave the count out, or the autoscaler's annotations"
	}
	selector, cluster := c.labels("spec", "selector", "matchLabels"), x.clusterOf(c)
	if len(selector) == 0 || cluster == nil || c.object.GroupKind() != kinds.MachineDeployment {
		return
	}
	// Core gives each selector the cluster's name, and only an empty one the deployment's.
	delete(selector, contract.ClusterNameLabel)
	key := machineLabel{cluster: cluster, value: fmt.Sprint(selector)}
	if first := x.selectors[key]; first != nil && first.object.Key() != c.object.Key() {
		c.report(Warning, RuleWiring, "spec.selector",
			fmt.Sprintf("%s has the same selector, so either could adopt the other's machines", first.object)).
			Fix = "give each a label of its own, or leave the selector out"
	} else {
		x.selectors[key] = c
	}
}

// autoscaledEntries refuses, as core does, a count in a topology's entry that the autoscaler manages. class may be nil.
func (c *check) autoscaledEntries(class *check) {
	isAutoscaled := func(fields map[string]any, path ...string) bool {
		annotations, _ := manifest.Path(path).With("metadata").With("annotations").In(fields).(map[string]any)
		return annotations[contract.AutoscalerPrefix+"min-size"] != nil || annotations[contract.AutoscalerPrefix+"max-size"] != nil
	}
	byClass := map[string]bool{}
	if class != nil {
		for _, definition := range class.object.Maps("spec", "workers", "machineDeployments") {
			byClass[manifest.New(definition).Text("class")] = isAutoscaled(definition) || isAutoscaled(definition, "template")
		}
	}
	for i, entry := range c.object.Maps("spec", "topology", "workers", "machineDeployments") {
		if entry["replicas"] != nil && (isAutoscaled(entry) || byClass[manifest.New(entry).Text("class")]) {
			c.report(Error, RuleWebhook, fmt.Sprintf("spec.topology.workers.machineDeployments[%d].replicas", i),
				"cannot be set beside the autoscaler's annotations").Fix = "leave the count out"
		}
	}
}
