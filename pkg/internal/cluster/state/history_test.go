package state

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// play runs changes such as "a", which is written, "a*", which also reaches the machines, and "a!", which is cut short.
func play(t *testing.T, record Cluster, padding string, changes ...string) Cluster {
	t.Helper()
	for _, change := range changes {
		next := record.Numbered(&Revision{Values: map[string]Value{"NAME": {Text: strings.Trim(change, "*!")}, "PADDING": {Text: padding}}})
		var err error
		record, err = record.Begin("run", next, nil)
		if err == nil && !strings.HasSuffix(change, "!") {
			applied := *next
			applied.Note.Finished = applied.Note.Finished || strings.HasSuffix(change, "*")
			record, err = record.Finish(&applied, nil)
		}
		if err == nil {
			record, err = decodeAll(record.Secrets("team", "demo"))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return record
}

func outline(t *testing.T, record Cluster) string {
	t.Helper()
	all, err := record.Revisions()
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, revision := range all {
		star := map[bool]string{true: "*"}[revision.Note.Finished]
		parts = append(parts, fmt.Sprint(revision.Note.Number, revision.Values["NAME"].Text, star))
	}
	return strings.Join(parts, " ")
}

func TestHistory(t *testing.T) {
	for changes, want := range map[string]string{
		"a* a a!":                               "1a*",
		"a* b! b! b":                            "1a* 2b",
		"a* b! c! a*":                           "1a* 2b 3c 4a*",
		"a! b*":                                 "1a 2b*",
		"a* b* c* d* e* f* g* h* i* j* k* l":    "3c* 4d* 5e* 6f* 7g* 8h* 9i* 10j* 11k* 12l",
		"a* b* c d e f g h i j k l":             "2b* 4d 5e 6f 7g 8h 9i 10j 11k 12l",
		"a* b! c! d! e! f! g! h! i! j! k! l! m": "1a* 5e 6f 7g 8h 9i 10j 11k 12l 13m",
	} {
		if got := outline(t, play(t, Cluster{}, "", strings.Fields(changes)...)); got != want {
			t.Errorf("%s: got %s, want %s", changes, got, want)
		}
	}
}

func TestHistoryStaysWithinTheLimit(t *testing.T) {
	all, _ := play(t, Cluster{}, strings.Repeat("x", 4000), "a*", "b", "c", "d").Revisions() // play has read them
	history, err := packHistory(fitting(all, MaxRevisions, 10000))
	if got := outline(t, Cluster{History: history}); err != nil || got != "1a* 4d" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRevisionsShareWhatIsTheSame(t *testing.T) {
	noise := make([]byte, 100<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it always fills the slice
	record := play(t, Cluster{}, base64.StdEncoding.EncodeToString(noise), strings.Fields("a b c d e f g h i j")...)
	if len(record.History) > 2*len(noise) {
		t.Errorf("nine revisions that share %d bytes take %d", len(noise), len(record.History))
	}
}

func TestChanges(t *testing.T) {
	old := &Revision{
		Values: map[string]Value{"KEPT": {Text: "a"}, "GONE": {}, "OTHER": {Text: "a"}}, Bundles: []Bundle{{Name: "acme", Version: "v1"}},
	}
	now := &Revision{
		Values:  map[string]Value{"KEPT": {Text: "a"}, "OTHER": {Text: "b"}},
		Bundles: []Bundle{{Name: "acme", Version: "v2"}}, Overlays: []Overlay{{Path: "site.yaml"}},
	}
	if got := now.changesSince(old); !slices.Equal(got, []string{"GONE", "OTHER", "overlay site.yaml", "bundle acme"}) {
		t.Errorf("got %v", got)
	}
}
