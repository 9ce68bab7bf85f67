package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/diagnose"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// DefaultStuckAfter is the default of DiagnoseOptions.StuckAfter.
const DefaultStuckAfter = diagnose.StuckAfter

// DiagnoseOptions name a cluster.
type DiagnoseOptions struct {
	ClusterRef
	// StuckAfter is how long a machine may take for a step, such as its boot. The times for other steps are in proportion to it.
	StuckAfter time.Duration
	// OutputFile, if not "", gets a tar.gz of the diagnosis, the objects, their events and the controllers' logs, without secrets.
	OutputFile string
}

// A Diagnosis says why a cluster is stuck.
type Diagnosis struct {
	// Findings has the root cause first. It is empty for a sound cluster.
	Findings []Cause `json:"findings"`
	// InProgress holds what is normal so far, and becomes a finding if it lasts.
	InProgress []Cause `json:"inProgress"`
	// Skipped says what could not be read, and so was not judged.
	Skipped []string `json:"skipped"`
}

// A Cause is one finding of a diagnosis, on one object.
type Cause struct {
	// ID is a name that never changes, such as "no-cni". docs/troubleshooting.md lists them.
	ID        string `json:"cause"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Others names the objects of the same kind with the same evidence.
	Others   []string `json:"others,omitempty"`
	Evidence string   `json:"evidence"`
	// Since is when it began, if that is known.
	Since time.Time `json:"since,omitzero"`
	// Next is the next step in the words of the command line, and NextInAPI in those of this package.
	Next      string `json:"next"`
	NextInAPI string `json:"-"`
}

// DiagnoseCluster follows a cluster's conditions, events and owners down to the first cause. It changes nothing on the
// management cluster, and skips what the user may not read. A finding is no error.
func (c *Client) DiagnoseCluster(ctx context.Context, options DiagnoseOptions) (*Diagnosis, error) {
	if options.StuckAfter < 0 {
		return nil, errors.New("the time after which a step counts as stuck is negative")
	}
	return run(c, noInputs, func(call *call) (*Diagnosis, error) {
		client, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		if err := workload.CheckCore(client); err != nil {
			return nil, err
		}
		namespace := cmp.Or(options.Namespace, client.Namespace)
		facts, err := diagnose.Gather(ctx, client, namespace, options.Name)
		switch {
		case err != nil:
			return nil, err
		case facts == nil:
			return nil, workload.NotFoundError(namespace, options.Name)
		case options.OutputFile != "":
			return options.writeArchive(ctx, client, facts)
		}
		return options.judge(facts), nil
	})
}

func (o DiagnoseOptions) judge(facts *diagnose.Facts) *Diagnosis {
	return publicDiagnosis(facts.Judge(cmp.Or(o.StuckAfter, DefaultStuckAfter)))
}

func (o DiagnoseOptions) writeArchive(ctx context.Context, client *kube.Client, facts *diagnose.Facts) (*Diagnosis, error) {
	output, err := fileset.OpenOutput(ctx, o.OutputFile)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	archive, err := facts.Collect(ctx, client)
	if err != nil {
		return nil, err
	}
	diagnosis := o.judge(facts)
	if archive["diagnosis.yaml"], err = yaml.Marshal(diagnosis); err != nil {
		return nil, err
	}
	packed, err := archive.Pack(o.Name)
	if err != nil {
		return nil, err
	}
	return diagnosis, output.Write(packed, true)
}

func publicDiagnosis(diagnosis diagnose.Diagnosis) *Diagnosis {
	return &Diagnosis{
		Findings: convertAll(diagnosis.Findings, publicCause), InProgress: convertAll(diagnosis.InProgress, publicCause),
		Skipped: append([]string{}, diagnosis.Skipped...),
	}
}

func publicCause(finding diagnose.Finding) Cause {
	return Cause{
		ID: string(finding.Cause), Kind: finding.Object.GetKind(), Namespace: finding.Object.GetNamespace(), Name: finding.Object.GetName(),
		Others: convertAll(finding.Others, (*manifest.Object).GetName), Evidence: finding.Evidence, Since: finding.Since,
		Next: finding.Next.CommandLine, NextInAPI: finding.Next.API,
	}
}
