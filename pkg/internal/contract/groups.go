package contract

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// The labels and annotations of Cluster API that lcm reads.
const (
	ClusterNameLabel = kinds.CoreGroup + "/cluster-name"
	// AutoscalerPrefix starts the annotations min-size and max-size.
	AutoscalerPrefix = kinds.CoreGroup + "/cluster-api-autoscaler-node-group-"
	// ClonedFromAnnotation names the template from which a machine's infrastructure was made.
	ClonedFromAnnotation = kinds.CoreGroup + "/cloned-from-name"
	topologyPrefix       = "topology." + kinds.CoreGroup + "/"
)

// ProtectionAnnotation marks an object that lcm never deletes. DELETION_PROTECTION puts it on the Cluster.
const ProtectionAnnotation = "lcm." + kinds.CoreGroup + "/deletion-protection"

// ErrProtected says that an object has that mark.
var ErrProtected = errors.New("protected against deletion")

// IsProtected reports whether an object has that mark.
func IsProtected(object *manifest.Object) bool {
	mark, isMarked := object.GetAnnotations()[ProtectionAnnotation]
	return isMarked && !strings.EqualFold(mark, "false")
}

// IsPaused reports whether the controllers leave an object alone.
func IsPaused(object *manifest.Object) bool {
	_, annotated := object.GetAnnotations()[pausedAnnotation]
	return annotated || at(object, "spec.paused") == true
}

const pausedAnnotation = kinds.CoreGroup + "/paused"

// SetPaused pauses a Cluster, or ends both forms of its pause.
func SetPaused(cluster *manifest.Object, paused bool) {
	cluster.Put(paused, "spec", "paused")
	if !paused {
		manifest.Path{"metadata", "annotations", pausedAnnotation}.Delete(cluster.Object)
	}
}

// The parts of a topology, and of a class, that have machines.
const (
	controlPlaneList = "controlPlane"
	deploymentList   = "machineDeployments"
	poolList         = "machinePools"
)

// WorkerLists are the lists of workers in a topology and in a class.
var WorkerLists = []string{deploymentList, poolList}

// WorkersVersionPath is where a group of workers has its Kubernetes version.
var WorkersVersionPath = manifest.Path{"spec", "template", "spec", "version"}

// IsWorkers reports whether a kind is a group of workers.
func IsWorkers(kind schema.GroupKind) bool {
	return kind == kinds.MachineDeployment || kind == kinds.MachinePool
}

// hasMachines reports whether Cluster API makes a control plane's machines. Otherwise a service or a pod runs it.
func hasMachines(controlPlane *manifest.Object) bool {
	return ReferenceFor(controlPlane, InfrastructureRole).Key.Name != ""
}

// FollowsTopology reports whether core has made an object from a topology.
func FollowsTopology(object *manifest.Object) bool {
	_, follows := object.GetLabels()[topologyPrefix+"owned"]
	return follows
}

// TopologyName returns the name of the topology's entry from which core made a group of workers, or "".
func TopologyName(group *manifest.Object) string {
	if group.GroupKind() == kinds.MachinePool {
		return group.Text("metadata", "labels", topologyPrefix+"pool-name")
	}
	return group.Text("metadata", "labels", topologyPrefix+"deployment-name")
}

// GroupName returns the name by which users know a group of workers.
func GroupName(group *manifest.Object) string {
	return cmp.Or(PoolOf(group), TopologyName(group), strings.TrimPrefix(group.GetName(), ClusterName(group)+"-"))
}

// TopologyEntry returns the part of a Cluster's topology from which core made a group, or nil.
func TopologyEntry(cluster, group *manifest.Object) *manifest.Object {
	return slotOf(group).entryIn(cluster)
}

// PoolOf names the item of NODE_POOLS that gave a group of workers, or its entry in a topology. It is "" for the plan's own.
func PoolOf(group *manifest.Object) string {
	return group.Text("metadata", "labels", kinds.NodePoolLabel)
}

// IsAutoscaled reports whether something else sets the size of a group of workers, or of its entry in a topology.
func IsAutoscaled(group *manifest.Object) bool {
	return group.Text("metadata", "annotations", AutoscalerPrefix+"max-size") != "" || isSizedByProvider(group)
}

// isSizedByProvider reports whether a pool's provider decides its size, whatever the spec says.
func isSizedByProvider(group *manifest.Object) bool {
	manager := group.Text("metadata", "annotations", kinds.CoreGroup+"/replicas-managed-by")
	return manager != "" && manager != "false"
}

// Limits are the autoscaler's. The zero value means that there are none.
type Limits struct {
	Min, Max int64
	IsSet    bool
}

// LimitsOf returns those of a group of workers, or of its entry in a topology.
func LimitsOf(group *manifest.Object) Limits {
	least, minErr := strconv.ParseInt(group.Text("metadata", "annotations", AutoscalerPrefix+"min-size"), 10, 32)
	most, maxErr := strconv.ParseInt(group.Text("metadata", "annotations", AutoscalerPrefix+"max-size"), 10, 32)
	if minErr != nil || maxErr != nil {
		return Limits{}
	}
	return Limits{Min: least, Max: most, IsSet: true}
}

// Clamp returns the number of machines within the limits that is nearest to count.
func (l Limits) Clamp(count int64) int64 {
	if !l.IsSet {
		return count
	}
	return max(l.Min, min(count, l.Max))
}

// onDeleteStrategy is the type of a rollout strategy that replaces no machine by itself.
const onDeleteStrategy = "OnDelete"

// ReplacesOnDelete reports whether a group leaves its outdated machines until someone deletes them.
func ReplacesOnDelete(group *manifest.Object) bool {
	for _, path := range []string{"spec.rollout.strategy.type", "spec.strategy.type", "spec.rolloutStrategy.type"} {
		if at(group, path) == onDeleteStrategy {
			return true
		}
	}
	return false
}
