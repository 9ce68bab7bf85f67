package move

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Move takes the clusters of a namespace, or for "" of all, from one management cluster to another.
type Move struct {
	From, To  *kube.Client
	Namespace string
	// Prepare, if not nil, gives the target its providers. It is called once the move is found possible.
	Prepare func(context.Context) error
	// DryRun only checks. Unsettled allows machines that are on their way in or out, for a cluster that is to be deleted.
	DryRun, Unsettled bool
}

// An Item is one object of a move or a backup.
type Item struct {
	manifest.Key
	// Stays says that the source keeps it too.
	Stays bool
}

// Run makes the move, or finishes one that was cut short. At no time do both sides manage a cluster. A failure before
// the target has everything leaves the clusters running on the source.
func (m Move) Run(ctx context.Context) ([]Item, error) {
	source, err := ID(ctx, m.From)
	if err != nil {
		return nil, err
	}
	destination, err := ID(ctx, m.To)
	if err != nil {
		return nil, err
	}
	if source == destination {
		return nil, fmt.Errorf("%s and %s are the same cluster", m.From.Place(), m.To.Place())
	}
	j := &journal{Run: rand.Text(), Source: source, Namespace: m.Namespace}
	earlier, err := takeUp(ctx, m.To, *j, m.DryRun)
	switch {
	case err != nil:
		return nil, err
	case earlier != nil:
		return earlier.items(), m.finish(ctx, earlier)
	}
	s, err := m.check(ctx, j, destination)
	if err == nil && m.Prepare != nil {
		err = m.Prepare(ctx)
	}
	if err != nil || m.DryRun {
		return j.items(), m.resumeSource(ctx, s, destination, err)
	}
	if err := m.copy(ctx, j, s, destination); err != nil {
		return nil, m.undo(ctx, j, s, destination, err)
	}
	// After a lost answer nobody knows on which side of this point the move is, so nothing is taken back.
	j.IsCopied = true
	if err := j.save(ctx, m.To); err != nil {
		return nil, stillPaused(err)
	}
	return j.items(), m.finish(ctx, j)
}

// takeUp returns the journal of an earlier run that can only go on, or nil. It deletes the copies of any other.
func takeUp(ctx context.Context, target *kube.Client, wanted journal, dryRun bool) (*journal, error) {
	j, err := loadJournal(ctx, target)
	if j == nil {
		return nil, err
	}
	if err := j.checkSame(wanted, target); err != nil {
		return nil, err
	}
	switch {
	case dryRun:
		return nil, errors.New("this was begun and is unfinished, so there is nothing to try; repeat the command that began it")
	case j.IsCopied:
		return j, nil
	}
	// The earlier run, if it is still at work, can now no longer pass the point of no return.
	j.Run = wanted.Run
	if err := j.save(ctx, target); err != nil {
		return nil, err
	}
	return nil, j.discard(ctx, target)
}

// check reads the source, and puts into the journal what would be done.
func (m Move) check(ctx context.Context, j *journal, destination string) (*snapshot, error) {
	s, err := read(ctx, m.From, m.Namespace, false)
	if err != nil {
		return nil, err
	}
	if len(s.clusters()) == 0 {
		return s, message.NotFound(fmt.Errorf("%s has no cluster to move%s", m.From.Place(), inNamespace(m.Namespace)))
	}
	for _, cluster := range s.clusters() {
		switch other := Destination(cluster); {
		case other != "" && other != destination:
			return s, movingError(cluster)
		case other == "" && contract.IsPaused(cluster):
			return s, workload.PausedError(cluster)
		}
		if !m.Unsettled {
			m.warnIfSelfHosted(ctx, cluster)
		}
	}
	return s, m.plan(ctx, j, s)
}

func (m Move) warnIfSelfHosted(ctx context.Context, object *manifest.Object) {
	cluster := &workload.Cluster{Cluster: contract.Cluster{Object: object}, Client: m.From}
	// This is only for a warning, and the endpoint alone tells in most cases.
	if isSelfHosted, _ := cluster.IsSelfHosted(ctx); isSelfHosted {
		m.From.Notify.Warnf("cluster %s manages itself, and after the move it depends on %s", object.GetName(), m.To.Place())
	}
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

func (m Move) plan(ctx context.Context, j *journal, s *snapshot) (err error) {
	if err := s.unsettled(); err != nil && !m.Unsettled {
		return fmt.Errorf("only settled clusters can be moved:\n%w", err)
	}
	if j.Created, err = s.absentFrom(ctx, m.To); err != nil {
		return err
	}
	j.Deleted, j.Kept = nil, nil
	graph := usage.New(m.From)
	for _, object := range s.objects {
		isOwn := s.own[object.Key()]
		if isOwn && m.Namespace != "" {
			isShared, err := graph.IsUsedOutside(ctx, object.Key(), m.Namespace)
			if err != nil {
				return err
			}
			isOwn = !isShared
		}
		if isOwn {
			j.Deleted = append(j.Deleted, state.EntryOf(object))
		} else if len(object.GetOwnerReferences()) > 0 {
			j.Kept = append(j.Kept, state.EntryOf(object))
		}
	}
	for _, cluster := range s.clusters() {
		if !slices.Contains(j.Deleted, state.EntryOf(cluster)) {
			return fmt.Errorf("cluster %s would stay on %s as well; move all namespaces", cluster.GetName(), m.From.Place())
		}
	}
	return nil
}

// copy pauses the clusters that were checked, and creates their objects on the target.
func (m Move) copy(ctx context.Context, j *journal, checked *snapshot, destination string) error {
	m.From.Notify.Stepf("Moving %s to %s.", message.Count(len(checked.clusters()), "cluster"), m.To.Place())
	for _, cluster := range checked.clusters() {
		if _, err := edit(ctx, m.From, state.EntryOf(cluster), func(latest *manifest.Object) { pause(latest, destination) }); err != nil {
			return err
		}
	}
	if err := m.awaitPause(ctx); err != nil {
		return err
	}
	s, err := read(ctx, m.From, m.Namespace, true)
	if err != nil {
		return err
	}
	for _, cluster := range s.clusters() {
		if Destination(cluster) != destination || !contract.IsPaused(cluster) {
			return fmt.Errorf("someone has made or resumed cluster %s meanwhile", cluster.GetName())
		}
	}
	if err := m.To.Rediscover(); err != nil {
		return err
	}
	if err := m.plan(ctx, j, s); err != nil {
		return err
	}
	if err := j.save(ctx, m.To); err != nil {
		return err
	}
	m.From.Notify.Stepf("Copying %s.", message.Count(len(j.Created), "object"))
	return s.copyTo(ctx, m.To, j.Created)
}

// awaitPause waits until the controllers that make machines have seen the pause. One that is down makes none.
func (m Move) awaitPause(ctx context.Context) error {
	deadline := time.Now().Add(10 * time.Second)
	return m.From.Wait(ctx, deadline.Add(patience), func(ctx context.Context) (string, error) {
		clusters, err := workload.List(ctx, m.From, m.Namespace, "")
		for _, cluster := range clusters {
			for _, group := range slices.Concat([]*manifest.Object{cluster.Object}, cluster.Groups(), cluster.MachineSets) {
				if group.Condition("Paused").Status == "False" && time.Now().Before(deadline) {
					return "the controllers to pause", nil
				}
			}
		}
		return "", err
	})
}

// undo takes a failed copy back, also after an interrupt. Copies that cannot be deleted are paused, and the next run deletes them.
func (m Move) undo(ctx context.Context, j *journal, s *snapshot, destination string, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	latest, err := loadJournal(ctx, m.To)
	if latest != nil && latest.Run != j.Run {
		return fmt.Errorf("%w; another run has taken the move over", cause)
	}
	if latest != nil {
		err = latest.discard(ctx, m.To)
	}
	// Resuming the source as well would give that cluster two managers.
	if errors.Is(err, errResumed) {
		return errors.Join(cause, err)
	}
	if err != nil {
		m.To.Notify.Warnf("paused copies may be left on %s until the move is repeated: %v", m.To.Place(), err)
	}
	if err := resume(ctx, m.From, markedEntries(s, destination, true)); err != nil {
		return stillPaused(errors.Join(cause, err))
	}
	return fmt.Errorf("%w; nothing was moved, and %s goes on managing its clusters", cause, m.From.Place())
}

// resumeSource ends the pause of an earlier run, if this one cannot take its place. It returns cause.
func (m Move) resumeSource(ctx context.Context, s *snapshot, destination string, cause error) error {
	if s == nil || m.DryRun {
		return cause
	}
	return errors.Join(cause, resume(ctx, m.From, markedEntries(s, destination, false)))
}

// markedEntries returns the Clusters that were on their way to a destination when they were read. With orUnmarked, it also
// returns those that were on their way nowhere.
func markedEntries(s *snapshot, destination string, orUnmarked bool) (entries []state.Entry) {
	for _, cluster := range s.clusters() {
		if mark := Destination(cluster); mark == destination || mark == "" && orUnmarked {
			entries = append(entries, state.EntryOf(cluster))
		}
	}
	return entries
}

// finish does all that follows the point of no return.
func (m Move) finish(ctx context.Context, j *journal) error {
	if err := checkPaused(ctx, m.From, j.Deleted); err != nil {
		return err
	}
	m.From.Notify.Stepf("Handing the clusters over.")
	err := disown(ctx, m.From, j.Kept, j.Deleted)
	if err == nil {
		err = forget(ctx, m.From, j.Deleted)
	}
	if err == nil {
		err = resume(ctx, m.To, j.Created)
	}
	if err == nil {
		err = j.close(ctx, m.To)
	}
	return stillPaused(err)
}

func stillPaused(err error) error {
	if err == nil {
		return nil
	}
	return message.WithHint(fmt.Errorf("%w; the clusters keep running, and stay paused until this is finished", err), message.Hint{
		CommandLine: "run the same command again", API: "repeat the call",
	})
}

// items lists what the target gets, and then what only the source loses.
func (j *journal) items() (items []Item) {
	isDeleted, isListed := map[manifest.Key]bool{}, map[manifest.Key]bool{}
	for _, entry := range j.Deleted {
		isDeleted[entry.Key()] = true
	}
	for _, entry := range slices.Concat(j.Created, j.Deleted) {
		if key := entry.Key(); !isListed[key] {
			isListed[key], items = true, append(items, Item{Key: key, Stays: !isDeleted[key] && !j.IsRestore})
		}
	}
	return items
}
