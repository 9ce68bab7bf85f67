package lcm

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/diagnose"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// ClusterDetails are a cluster with the tree of its objects.
type ClusterDetails struct {
	Cluster
	Tree   ObjectStatus `json:"tree"`
	Addons []Addon      `json:"addons"`
	// Diagnosis is nil for a cluster that is available and up to date.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
}

// An ObjectStatus is one object of a cluster, with those that belong to it.
type ObjectStatus struct {
	Kind       string         `json:"kind"`
	Name       string         `json:"name"`
	Phase      string         `json:"phase,omitempty"`
	Conditions []Condition    `json:"conditions"`
	Children   []ObjectStatus `json:"children,omitempty"`
	// Evidence is what the diagnosis says of the object, or of a machine's infrastructure or bootstrap config.
	Evidence string `json:"evidence,omitempty"`
}

// A Condition is one of an object's status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// GetCluster returns a cluster's objects with their conditions.
func (c *Client) GetCluster(ctx context.Context, ref ClusterRef) (details *ClusterDetails, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		details, err = publicDetails(ctx, cluster)
		return err
	})
	return details, err
}

// WatchCluster calls show with a cluster's state, and again whenever that changes. It returns nil once
// the cluster is gone, and else the error of show, of the server or of the context.
func (c *Client) WatchCluster(ctx context.Context, ref ClusterRef, show func(*ClusterDetails) error) error {
	return withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		var shown *ClusterDetails
		return cluster.Watch(ctx, func(now *workload.Cluster) error {
			details, err := publicDetails(ctx, now)
			if err != nil || reflect.DeepEqual(details, shown) {
				return err
			}
			shown = details
			return show(details)
		})
	})
}

func publicDetails(ctx context.Context, live *workload.Cluster) (*ClusterDetails, error) {
	tree, err := live.Tree(ctx)
	if err != nil {
		return nil, err
	}
	addons, err := live.Addons(ctx)
	if err != nil && !kube.WebhookDown(err) {
		return nil, err
	}
	details := &ClusterDetails{Cluster: publicCluster(live), Addons: publicAddons(addons, live.Client.Notify)}
	details.Pending = cmp.Or(details.Pending, live.Client.Notify.Redact(workload.AddonsPending(addons)))
	var findings []diagnose.Finding
	if details.Pending != "" || !details.Available || live.IsDeleting() {
		details.Diagnosis, findings = tryDiagnosis(ctx, live)
	}
	details.Tree = publicNode(tree, findings)
	return details, ctx.Err()
}

// tryDiagnosis returns a cluster's diagnosis and all that it has to say of objects. If that fails it warns, and returns nothing.
func tryDiagnosis(ctx context.Context, live *workload.Cluster) (*Diagnosis, []diagnose.Finding) {
	facts, err := diagnose.Gather(ctx, live.Client, live.GetNamespace(), live.GetName())
	if err != nil && ctx.Err() == nil {
		live.Client.Notify.Warnf("cluster %s cannot be diagnosed: %v", live.GetName(), err)
	}
	if err != nil || facts == nil {
		return nil, nil
	}
	diagnosis := facts.Judge(DefaultStuckAfter)
	return publicDiagnosis(diagnosis), slices.Concat(diagnosis.Findings, diagnosis.InProgress)
}

func evidenceOf(object *manifest.Object, findings []diagnose.Finding) string {
	if i := slices.IndexFunc(findings, func(finding diagnose.Finding) bool { return finding.IsOf(object) }); i >= 0 {
		return findings[i].Evidence
	}
	return ""
}

func publicNode(node *workload.Node, findings []diagnose.Finding) ObjectStatus {
	status := ObjectStatus{
		Kind: node.Object.GetKind(), Name: node.Object.GetName(), Phase: node.Object.Text("status", "phase"), Conditions: []Condition{},
	}
	status.Evidence = evidenceOf(node.Object, findings)
	for _, condition := range node.Object.Conditions() {
		status.Conditions = append(status.Conditions, Condition(condition))
	}
	for _, child := range node.Children {
		status.Children = append(status.Children, publicNode(child, findings))
	}
	return status
}
