package lcm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/diagnose"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Machine is one host of a cluster.
type Machine struct {
	Name string `json:"name"`
	// Group is the control plane or the group of workers that replaces it, as KIND/NAME. Node is empty until it has joined.
	Group        string `json:"group,omitempty"`
	ControlPlane bool   `json:"controlPlane"`
	Node         string `json:"node,omitempty"`
	// Version is that of its kubelet, or else the one that it is to have.
	Version  string `json:"version,omitempty"`
	Phase    string `json:"phase"`
	Ready    bool   `json:"ready"`
	UpToDate bool   `json:"upToDate"`
	// Reason says why it is not ready.
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created"`
	// CertificatesExpire is zero where its control plane does not say, and for workers, whose kubelets renew their own.
	CertificatesExpire time.Time `json:"certificatesExpire,omitzero"`
}

// ListMachines returns a cluster's machines.
func (c *Client) ListMachines(ctx context.Context, ref ClusterRef) (machines []Machine, err error) {
	err = withCluster(ctx, c, ref, func(call *call, cluster *workload.Cluster) error {
		var findings []diagnose.Finding
		if slices.ContainsFunc(cluster.Machines, func(machine *manifest.Object) bool { return !isReady(machine) }) {
			_, findings = tryDiagnosis(ctx, cluster)
		}
		machines = convertAll(cluster.Machines, func(machine *manifest.Object) Machine { return publicMachine(cluster, machine, findings) })
		for _, group := range cluster.Groups() {
			if count := cluster.Replicas(group); count.Ready > 0 && len(cluster.MachinesOf(group)) == 0 {
				call.notify.Warnf("%s has no Machine objects that lcm can list, so its hosts are left out", group)
			}
		}
		return nil
	})
	return machines, err
}

func isReady(machine *manifest.Object) bool {
	return machine.Condition("Ready").Status == "True" && !machine.IsDeleting()
}

func publicMachine(cluster *workload.Cluster, machine *manifest.Object, findings []diagnose.Finding) Machine {
	public := Machine{
		Name: machine.GetName(), Node: contract.NodeOf(machine), Phase: cmp.Or(machine.Text("status", "phase"), "Pending"),
		Version: contract.KubeletVersion(machine), Ready: isReady(machine),
		Created: machine.GetCreationTimestamp().UTC(), CertificatesExpire: contract.CertificatesExpire(machine),
	}
	if group := cluster.GroupOf(machine); group != nil {
		public.Group, public.ControlPlane, public.UpToDate = group.String(), group == cluster.ControlPlane, cluster.IsNew(machine, group)
	}
	if !public.Ready {
		public.Reason = cmp.Or(evidenceOf(machine, findings), machine.Condition("Ready").Text())
	}
	return public
}

// DeleteMachineOptions name a machine of a cluster.
type DeleteMachineOptions struct {
	ClusterRef
	// Machine is its name, or its node's.
	Machine string
	// Review, if not nil, is shown the plan. Confirm is then asked.
	Review  func(*ClusterDiff)
	Confirm Confirm
	// Wait returns only when the machine is gone and its group has all its machines ready. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// DeleteMachine has Cluster API drain and delete one machine, which its group then replaces. It refuses a
// deletion that could cost etcd its quorum.
func (c *Client) DeleteMachine(ctx context.Context, options DeleteMachineOptions) error {
	return perform(c, noInputs, func(call *call) error {
		cluster, err := options.open(ctx, call.notify, options.Timeout)
		if err != nil {
			return err
		}
		deletion, err := apply.DeleteMachine(ctx, cluster, options.Machine)
		if err != nil {
			return err
		}
		if options.Review != nil {
			options.Review(deletionDiff(deletion.Client, deletion.Namespace, deletion.Name, deletion.Impact))
		}
		return deletion.Run(ctx, options.Confirm, options.Wait, deadline(options.Timeout))
	})
}
