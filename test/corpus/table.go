package main

import (
	"bytes"
	"encoding/csv"
)

// A row of expected.tsv describes one template.
type row struct {
	release                      release
	plan, match, verdict, reason string
}

func writeTable(file string, rows []row) error {
	records := [][]string{{"provider", "version", "plan", "match", "apiserver", "reason"}}
	for _, r := range rows {
		records = append(records, []string{r.release.Name, r.release.Version, r.plan, r.match, r.verdict, r.reason})
	}
	var table bytes.Buffer
	writer := csv.NewWriter(&table)
	writer.Comma = '\t'
	err := writer.WriteAll(records)
	if err != nil {
		return err
	}
	return writeFile(file, table.Bytes())
}
