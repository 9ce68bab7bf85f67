package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// History returns a cluster's revisions, from the oldest.
func History(ctx context.Context, cluster *workload.Cluster) ([]*state.Revision, error) {
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return s.revisions(ctx)
}

func (s subject) revisions(ctx context.Context) ([]*state.Revision, error) {
	return s.judged(s.isSettled(ctx)).Revisions()
}

// Stored returns a revision of a cluster. For 0 it is the one that the cluster is meant to have, with the numbers of a later scale.
func Stored(ctx context.Context, cluster *workload.Cluster, number int) (*state.Revision, error) {
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if number != 0 {
		all, err := s.revisions(ctx)
		if err != nil {
			return nil, err
		}
		return s.numbered(all, number)
	}
	revision := *s.Record.Latest()
	revision.Values = maps.Clone(revision.Values)
	for name, count := range s.Record.Scaled {
		if _, isSet := revision.Values[name]; isSet {
			revision.Values[name] = state.Value{Text: strconv.Itoa(count)}
		}
	}
	return &revision, nil
}

func (s subject) numbered(all []*state.Revision, number int) (*state.Revision, error) {
	var numbers []string
	for _, revision := range all {
		if revision.Note.Number == number {
			return revision, nil
		}
		numbers = append(numbers, strconv.Itoa(revision.Note.Number))
	}
	return nil, fmt.Errorf("cluster %s has no revision %d; its record holds %s", s.Name, number, message.List(numbers))
}

// judged returns the record with the applied revision marked as finished if the cluster now has it.
func (s subject) judged(isSettled bool) state.Cluster {
	record := *s.Record
	if isSettled {
		applied := *record.Applied
		applied.Note.Finished = true
		record.Applied = &applied
	}
	return record
}

func (s subject) isSettled(ctx context.Context) bool {
	if s.Cluster == nil || s.Record.Pending != nil || !s.Cluster.HasRolledOut() {
		return false
	}
	addons, err := s.Cluster.Addons(ctx)
	return err == nil && workload.AddonsPending(addons) == ""
}

// openRevision notes in the record how the applied revision has ended, and gives the next one its number, user and time.
func (e *execution) openRevision(ctx context.Context) (err error) {
	if e.Next == nil {
		return nil
	}
	if e.Record != nil {
		isSettled := e.isSettled(ctx)
		record := e.judged(isSettled)
		if isSettled && !record.Applied.Equal(e.Next) {
			record.Applied.Copies, err = e.readCopies(ctx)
		}
		e.Record = &record
	}
	next := *e.Next
	next.Note.User, next.Note.Time = e.Client.WhoAndWhen(ctx)
	e.Next = e.found().Numbered(&next)
	return err
}

// readCopies returns the templates that core has made for the groups of a topology.
func (s subject) readCopies(ctx context.Context) (copies []state.Copy, _ error) {
	for _, group := range slices.DeleteFunc(slices.Clone(s.Cluster.Groups()), isNotFromTopology) {
		for _, ref := range contract.References(group) {
			template, err := s.Client.Get(ctx, kube.Any(ref.Key.GroupKind), ref.Key.Namespace, ref.Key.Name)
			if err != nil && !apierrors.IsForbidden(err) {
				return nil, err
			}
			if template != nil {
				copies = append(copies, state.Copy{Group: group.String(), Role: ref.Role, Template: state.Snapshot(template).Object})
			}
		}
	}
	return copies, nil
}

// closeRevision notes that the machines have the revision, so that it stays a way back if one of them fails later.
func (e *execution) closeRevision(ctx context.Context) error {
	if e.Next == nil || e.Next.Note.Finished {
		return nil
	}
	e.Next.Note.Finished = true
	if err := e.finishRecord(ctx); !errors.Is(err, state.ErrOvertaken) {
		return err
	}
	// The run that came after this one has looked at the machines itself.
	return nil
}
