package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterList() *cobra.Command {
	var options lcm.ListOptions
	var output string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the clusters of the management cluster",
		Example: `  lcm cluster list -A -l env=prod`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			clusters, err := client.ListClusters(cmd.Context(), options)
			if err != nil {
				return err
			}
			return show(cmd, output, clusters, func(row func(...string)) {
				row("NAME", "NAMESPACE", "PHASE", "AVAILABLE", "CONTROLPLANE", "WORKERS", "VERSION", "INFRASTRUCTURE", "AGE",
					"RUNNING", "UP-TO-DATE", "NOTES")
				for _, c := range clusters {
					row(c.Name, c.Namespace, c.Phase, strconv.FormatBool(c.Available), readyCount(c.ControlPlane), readyCount(c.Workers),
						cmp.Or(c.Version, "-"), cmp.Or(c.Infrastructure, "-"), duration.HumanDuration(time.Since(c.Created)),
						cmp.Or(c.Running, "-"), upToDateCount(c), cmp.Or(notes(c), "-"))
				}
			})
		}),
	}
	namespaceFlag(cmd, &options.Namespace)
	cmd.Flags().BoolVarP(&options.AllNamespaces, "all-namespaces", "A", false, "list the clusters of all namespaces")
	cmd.Flags().StringVarP(&options.Selector, "selector", "l", "", "list only the clusters whose labels match the `SELECTOR`")
	targetFlags(cmd, &options.Target)
	outputFlag(cmd, &output)
	return cmd
}

func readyCount(replicas lcm.Replicas) string {
	return fmt.Sprintf("%d/%d", replicas.Ready, replicas.Desired)
}

// upToDateCount leaves out the machines that are not ready, since one of them may never boot.
func upToDateCount(c lcm.Cluster) string {
	return fmt.Sprintf("%d/%d", c.ControlPlane.UpToDate+c.Workers.UpToDate-c.NotReady, c.ControlPlane.Desired+c.Workers.Desired)
}

// notes names what keeps a cluster from following its inputs, or soon will.
func notes(c lcm.Cluster) string {
	var found []string
	if c.Paused {
		found = append(found, "paused")
	}
	if c.Unfinished {
		found = append(found, "unfinished")
	} else if c.Pending != "" {
		found = append(found, "waiting")
	}
	if c.CertificatesExpireSoon {
		found = append(found, "certificates-expire-"+c.CertificatesExpire.Format(time.DateOnly))
	}
	return strings.Join(found, ",")
}
