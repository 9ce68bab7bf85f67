package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterDiagnose() *cobra.Command {
	var options lcm.DiagnoseOptions
	var output string
	cmd := &cobra.Command{
		Use:   "diagnose NAME",
		Short: "Say why a cluster is stuck, and what to do",
		Long: "The first finding is the root cause. The exit code is 3 if there is one, " +
			"and 0 if the cluster is sound or still in progress.",
		Example: `  lcm cluster diagnose demo -n team

  # With an archive for a bug report
  lcm cluster diagnose demo --output-file demo.tar.gz`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			diagnosis, err := client.DiagnoseCluster(cmd.Context(), options)
			if err != nil {
				return err
			}
			err = show(cmd, output, diagnosis, func(row func(...string)) { diagnosisRows(diagnosis, row) })
			if err == nil && len(diagnosis.Findings) > 0 {
				return errDiffers
			}
			return err
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	cmd.Flags().DurationVar(&options.StuckAfter, "stuck-after", lcm.DefaultStuckAfter,
		"how long a machine may take for a step, such as its boot, before that is a finding")
	cmd.Flags().StringVar(&options.OutputFile, "output-file", "",
		"also write the objects, events and controllers' logs, without secrets, to a tar.gz `FILE`")
	outputFlag(cmd, &output)
	return cmd
}

func diagnosisRows(diagnosis *lcm.Diagnosis, row func(...string)) {
	for i, cause := range diagnosis.Findings {
		if i == 0 {
			row("Cause: " + cause.ID)
		} else {
			row("Also: " + cause.ID)
		}
		row("  Object:   " + objectsOf(cause))
		row("  Evidence: " + cause.Evidence + ageOf(cause))
		row("  Next:     " + cause.Next)
	}
	switch {
	case len(diagnosis.Findings) > 0:
	case len(diagnosis.InProgress) > 0:
		row("Nothing is stuck so far.")
	case len(diagnosis.Skipped) > 0:
		row("Nothing is wrong in what could be read.")
	default:
		row("Nothing is wrong.")
	}
	for _, cause := range diagnosis.InProgress {
		row("Still in progress: " + objectsOf(cause) + ": " + cause.Evidence + ageOf(cause))
	}
	for _, skipped := range diagnosis.Skipped {
		row("Not read: " + skipped)
	}
}

func objectsOf(cause lcm.Cause) string {
	return cause.Kind + "/" + message.List(append([]string{cause.Name}, cause.Others...))
}

func ageOf(cause lcm.Cause) string {
	if cause.Since.IsZero() {
		return ""
	}
	return fmt.Sprintf(", for %s", duration.HumanDuration(max(0, time.Since(cause.Since))))
}
