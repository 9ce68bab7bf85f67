package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// outputFlag adds -o, with any formats beyond table, json and yaml.
func outputFlag(cmd *cobra.Command, format *string, more ...string) {
	choiceFlag(cmd, format, "output", "o", "output format", append([]string{"table", "json", "yaml"}, more...)...)
}

// show prints a result as JSON or YAML, or else as the rows that table adds.
func show[T any](cmd *cobra.Command, format string, result T, table func(row func(cells ...string))) error {
	out := cmd.OutOrStdout()
	switch format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	case "yaml":
		data, err := yaml.Marshal(result)
		return write(cmd, data, err)
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	table(func(cells ...string) {
		for i := range cells {
			cells[i] = message.Printable(oneLine.Replace(cells[i]))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	})
	if err := columns.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(aligned.String()) {
		if _, err := io.WriteString(out, strings.TrimRight(line, " \n")+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// write prints an operation's bytes, unless it failed.
func write(cmd *cobra.Command, data []byte, err error) error {
	if err == nil {
		_, err = cmd.OutOrStdout().Write(data)
	}
	return err
}

// short cuts a digest for a table.
func short(digest string) string {
	return digest[:min(len(digest), len("sha256:")+12)]
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
