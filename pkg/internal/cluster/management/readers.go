package management

import (
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func isWorkload(object *manifest.Object) bool {
	return object.GroupKind().Group == "apps" && slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, object.GetKind())
}

// sourceFields has the fields of a pod's spec that name a Secret or a ConfigMap, as PARENT.FIELD. The kubelet itself reads
// imagePullSecrets, anew for each pull.
var sourceFields = map[string]string{
	"secretKeyRef.name": "Secret", "secretRef.name": "Secret", "secret.name": "Secret", "secret.secretName": "Secret",
	"configMapKeyRef.name": "ConfigMap", "configMapRef.name": "ConfigMap", "configMap.name": "ConfigMap",
}

// reads reports whether a workload's pods get an object through env, envFrom or a volume.
func reads(workload, source *manifest.Object) (found bool) {
	if source.GetNamespace() != workload.GetNamespace() {
		return false
	}
	manifest.Walk(manifest.Path{"spec", "template", "spec"}.In(workload.Object), func(field manifest.Path, value any) {
		if name, _ := value.(string); name == source.GetName() && len(field) >= 2 {
			found = found || sourceFields[field[len(field)-2]+"."+field[len(field)-1]] == source.GetKind()
		}
	})
	return found
}

// changesData reports whether a step changes the entries of a Secret or a ConfigMap.
func (s Step) changesData() bool {
	if kind := s.Object.GroupKind(); s.Verb == Keep || kind != kinds.Secret && kind != kinds.ConfigMap {
		return false
	}
	return s.preview == nil || s.live == nil || s.changes("data") || s.changes("binaryData")
}

// replacesPods reports whether a workload's own step is certain to give it new pods.
func (s Step) replacesPods() bool {
	return s.stopsFirst || s.Verb == Replace || s.Verb == Update && s.preview != nil && s.changes("spec", "template")
}

func (s Step) changes(field ...string) bool {
	return !reflect.DeepEqual(manifest.Path(field).In(s.live.Object), manifest.Path(field).In(s.preview.Object))
}

// holdsPods reports whether a workload keeps its pods when its template changes.
func holdsPods(workload *manifest.Object) bool {
	return manifest.Path{"spec", "paused"}.In(workload.Object) == true || workload.Text("spec", "updateStrategy", "type") == "OnDelete"
}

func (c *Cluster) warnOfHeldPods(restarts []Restart) {
	for _, restart := range restarts {
		if holdsPods(restart.Workload) {
			c.Notify.Warnf("%s is paused or updates on deletion, so its pods keep the old %s until you replace them",
				restart.Workload, message.List(restart.Sources))
		}
	}
}

// unrolled says what a DaemonSet or a StatefulSet lacks until its pods are new and available, or returns "".
func unrolled(workload *manifest.Object) string {
	observed, _ := workload.Number("status.observedGeneration")
	wanted, _ := workload.Number("status.desiredNumberScheduled", "spec.replicas")
	spared, _ := workload.Number("spec.updateStrategy.rollingUpdate.partition")
	updated, _ := workload.Number("status.updatedNumberScheduled", "status.updatedReplicas")
	available, _ := workload.Number("status.numberAvailable", "status.availableReplicas")
	if holdsPods(workload) || observed >= workload.GetGeneration() && updated >= wanted-spared && available >= wanted {
		return ""
	}
	return fmt.Sprintf("%s %s to roll out", workload.GetKind(), path.Join(workload.GetNamespace(), workload.GetName()))
}
