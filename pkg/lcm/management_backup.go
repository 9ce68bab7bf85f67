package lcm

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// BackupOptions name a management cluster and a file. Without a Namespace, the backup has all.
type BackupOptions struct {
	Target
	File, Namespace string
}

// BackupManagementCluster writes the clusters, with all that MoveClusters would take, and the providers' versions, values and
// overlays to a file that only its owner can read. It changes nothing on the cluster, and replaces only its own backups.
func (c *Client) BackupManagementCluster(ctx context.Context, options BackupOptions) ([]MovedObject, error) {
	return run(c, noInputs, func(call *call) ([]MovedObject, error) {
		output, err := fileset.OpenOutput(ctx, options.File)
		if err != nil {
			return nil, err
		}
		defer output.Close()
		present, err := output.Read()
		if err != nil {
			return nil, err
		}
		source, err := options.readProviders(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		backup, err := move.TakeBackup(ctx, source, options.Namespace)
		if err == nil {
			err = backup.CheckReplaces(options.File, present)
		}
		if err != nil {
			return nil, err
		}
		return convertAll(backup.Items(), publicItem), output.Write(backup.Encode(), true)
	})
}

// RestoreOptions name a backup, and a cluster that may be empty.
type RestoreOptions struct {
	Target
	File string
	ProviderInputs
	// DryRun checks everything, and changes nothing.
	DryRun bool
	// Timeout is for installing providers, and defaults to ten minutes.
	Timeout time.Duration
}

// RestoreManagementCluster installs a backup's providers, and makes the cluster the manager of the backup's clusters. It refuses
// while a context of the kubeconfig reaches the old management cluster, and that still manages one of them. A repeated call
// finishes an interrupted one.
func (c *Client) RestoreManagementCluster(ctx context.Context, options RestoreOptions) ([]MovedObject, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]MovedObject, error) {
		file, err := os.Open(options.File)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		backup, err := move.DecodeBackup(options.File, file)
		if err != nil {
			return nil, err
		}
		to, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		items, err := move.Restore{
			Backup: backup, To: to, Others: kube.ConnectAll(ctx, options.Kubeconfig, call.notify), DryRun: options.DryRun,
			Prepare: func(ctx context.Context) error {
				return options.installSetup(ctx, call, g, backup.Setup, to, options.DryRun, cmp.Or(options.Timeout, providerTimeout))
			},
		}.Run(ctx)
		if err != nil {
			return nil, err
		}
		return convertAll(items, publicItem), nil
	})
}
