package apply

import (
	"fmt"
	"strings"
	"testing"
)

// withAddon returns a set, of a bundle's add-on unless its name is "", that applies objects given as KIND/NAME.
func withAddon(name string, objects ...string) string {
	var documents []string
	for _, object := range objects {
		kind, own, _ := strings.Cut(object, "/")
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}}", kind, own))
	}
	return fmt.Sprintf(`Secret/part-%[1]s0: stringData: {a: %[2]q}; ClusterResourceSet/set-%[1]s0: `+
		`metadata: {labels: {lcm.cluster.x-k8s.io/addon: %[1]q}}, `+
		`spec: {strategy: Reconcile, resources: [{kind: Secret, name: part-%[1]s0}]}`,
		name, strings.Join(documents, "\n---\n"))
}

func TestWhatLeavesAnAddon(t *testing.T) {
	first := withAddon("a", "ConfigMap/old", "ConfigMap/same", "Namespace/team", "PersistentVolumeClaim/data")
	for name, c := range map[string]struct{ second, want string }{
		"one object":              {withAddon("a", "ConfigMap/same"), "[ConfigMap/old]"},
		"the whole add-on":        {"", "[ConfigMap/old ConfigMap/same]"},
		"for another add-on":      {withAddon("a", "ConfigMap/same") + "; " + withAddon("b", "ConfigMap/old"), "[]"},
		"for a set of the plan":   {withAddon("a", "ConfigMap/same") + "; " + withAddon("", "ConfigMap/old"), "[]"},
		"only what may hold data": {withAddon("a", "ConfigMap/old", "ConfigMap/same"), "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(inputs{"MORE": first})
				change, err := w.planApply(call{file: inputs{"MORE": c.second}})
				w.check(err)
				if got := fmt.Sprint(change.Impact.Removed); got != c.want {
					w.t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}
