package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxRevisions is how many revisions a record holds, the current one included.
const MaxRevisions = 10

// A Note says how a revision came about. A revision from a record of version 1 or 2 has only a number.
type Note struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time,omitzero"`
	User   string    `json:"user,omitempty"`
	BOM    string    `json:"bom,omitempty"`
	// Changes names the values, overlays and bundles that differ from those of the revision before.
	Changes []string `json:"changes,omitempty"`
	// RollbackTo is the number of the revision that this one brings back, or 0.
	RollbackTo int `json:"rollbackTo,omitempty"`
	// Finished says that lcm has seen the revision on all the cluster's machines.
	Finished bool `json:"finished,omitempty"`
}

// Revisions returns all that the record holds, from the oldest.
func (c Cluster) Revisions() ([]*Revision, error) {
	all, err := c.earlier()
	all = slices.DeleteFunc(append(all, c.Applied, c.Pending), func(revision *Revision) bool { return revision == nil })
	slices.SortStableFunc(all, func(a, b *Revision) int { return a.Note.Number - b.Note.Number })
	// A run that repeats the applied revision has it as the pending one too.
	return slices.CompactFunc(all, func(a, b *Revision) bool { return a.Note.Number == b.Note.Number }), err
}

// Numbered returns a revision as the record's next one. If the latest has the same content, it is that one again.
func (c Cluster) Numbered(next *Revision) *Revision {
	numbered, latest := *next, c.Latest()
	switch {
	case latest == nil:
		numbered.Note.Number = 1
	case latest.Equal(next):
		numbered.Note, numbered.Copies = latest.Note, latest.Copies
	default:
		numbered.Note.Number, numbered.Note.Changes = latest.Note.Number+1, next.changesSince(latest)
	}
	return &numbered
}

func (r *Revision) changesSince(old *Revision) []string {
	overlays, bundles := func(o Overlay) string { return o.Path }, func(b Bundle) string { return b.Name }
	changes := slices.Concat(
		differing("", old.Values, r.Values),
		differing("overlay ", byName(old.Overlays, overlays), byName(r.Overlays, overlays)))
	if old.Bundles != nil {
		changes = append(changes, differing("bundle ", byName(old.Bundles, bundles), byName(r.Bundles, bundles))...)
	}
	return changes
}

func byName[T any](items []T, name func(T) string) map[string]T {
	named := map[string]T{}
	for _, item := range items {
		named[name(item)] = item
	}
	return named
}

// differing returns the keys, each after a prefix, at which two maps differ.
func differing[T any](prefix string, a, b map[string]T) (names []string) {
	both := map[string]T{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		first, inA := a[name]
		second, inB := b[name]
		if inA != inB || !sameJSON(first, second) {
			names = append(names, prefix+name)
		}
	}
	return names
}

// retire moves the applied and the pending revision into the history, unless they are among those that stay.
func (c Cluster) retire(staying ...*Revision) ([]byte, error) {
	numbers := map[int]bool{}
	for _, revision := range staying {
		if revision != nil {
			numbers[revision.Note.Number] = true
		}
	}
	all, err := c.Revisions()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(revision *Revision) bool { return numbers[revision.Note.Number] })
	return packHistory(fitting(all, MaxRevisions-len(numbers), MaxSize))
}

// fitting drops the oldest revisions until the JSON of the rest is within a count and a size. It keeps the last one
// that finished, which is the way back.
func fitting(revisions []*Revision, count, size int) (kept []json.RawMessage) {
	slices.Reverse(revisions)
	if i := slices.IndexFunc(revisions, func(revision *Revision) bool { return revision.Note.Finished }); i > 0 {
		revisions = slices.Concat(revisions[i:i+1], revisions[:i], revisions[i+1:])
	}
	for _, revision := range revisions[:min(len(revisions), count)] {
		data, _ := json.Marshal(revision) // it holds only what came from JSON
		if size -= len(data); size < 0 && len(kept) > 0 {
			break
		}
		kept = append(kept, data)
	}
	return kept
}

// packHistory compresses with zstd, whose window spans several revisions, so that what they share is stored once.
func packHistory(revisions []json.RawMessage) ([]byte, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	data, _ := json.Marshal(revisions) // each is JSON already
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(data, nil), nil
}

func (c Cluster) earlier() (revisions []*Revision, _ error) {
	if c.History == nil {
		return nil, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2*MaxSize))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	data, err := decoder.DecodeAll(c.History, nil)
	if err != nil || kjson.Unmarshal(data, &revisions) != nil {
		return nil, fmt.Errorf("the history in the cluster's record is %w", ErrDamaged)
	}
	return revisions, nil
}

// number gives the revisions of a record of version 1 or 2 their numbers.
func (c Cluster) number() {
	first := cmp.Or(c.Applied, c.Pending)
	first.Note.Number = 1
	if c.Pending != nil {
		*c.Pending = *Cluster{Applied: first}.Numbered(c.Pending)
	}
}
