package move

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const backupKind, backupVersion = "lcm backup", 1

// maxUnpacked is the limit on the JSON of a backup.
const maxUnpacked = 1 << 30

// A Backup is all that a management cluster knows. Its file is this JSON, compressed with gzip.
type Backup struct {
	Kind    string    `json:"kind"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Source is the management cluster's ID, and Server its address.
	Source string           `json:"source"`
	Server string           `json:"server"`
	Setup  management.Setup `json:"setup"`
	// Objects has each owner before what it owns.
	Objects []map[string]any `json:"objects"`
}

// TakeBackup reads a namespace, or for "" all. It writes nothing, so it pauses no cluster and can be stopped at any time.
func TakeBackup(ctx context.Context, source *management.Cluster, namespace string) (*Backup, error) {
	b := &Backup{Kind: backupKind, Version: backupVersion, Time: time.Now().UTC().Truncate(time.Second), Server: source.Server()}
	s, err := read(ctx, source.Client, namespace, false)
	if err != nil {
		return nil, err
	}
	if namespace != "" && len(s.clusters()) == 0 {
		return nil, message.NotFound(fmt.Errorf("%s has no cluster in namespace %s", source.Place(), namespace))
	}
	for _, cluster := range s.clusters() {
		if err := CheckNotMoving(cluster); err != nil {
			return nil, err
		}
	}
	if err := s.unsettled(); err != nil {
		source.Notify.Warnf("a restore may miss or double the machines that are changing now, so take another backup afterwards:\n%v", err)
	}
	for _, object := range s.objects {
		b.Objects = append(b.Objects, object.Object)
	}
	if b.Source, err = ID(ctx, source.Client); err != nil {
		return nil, err
	}
	b.Setup, err = source.Setup(ctx)
	return b, err
}

// Encode returns the backup's file.
func (b *Backup) Encode() []byte { return state.Pack(b) }

// DecodeBackup reads a backup's file, whose name is for messages.
func DecodeBackup(name string, file io.Reader) (*Backup, error) {
	b := new(Backup)
	err := state.Unpack(file, maxUnpacked, b)
	switch {
	case b.Kind == backupKind && b.Version > backupVersion:
		return nil, fmt.Errorf("%s is a backup of version %d, and this lcm reads version %d; use a newer lcm",
			name, b.Version, backupVersion)
	case err != nil, b.Kind != backupKind, b.Setup.Record == nil:
		return nil, fmt.Errorf("%s is not a backup of lcm's, or is damaged", name)
	}
	return b, nil
}

// CheckReplaces refuses to take the place of a file's content, unless that is a backup of the same management cluster.
func (b *Backup) CheckReplaces(name string, content []byte) error {
	if len(content) == 0 {
		return nil
	}
	earlier, err := DecodeBackup(name, bytes.NewReader(content))
	if err == nil && earlier.Source != b.Source {
		err = fmt.Errorf("%s is a backup of another management cluster, at %s", name, earlier.Server)
	}
	if err != nil {
		return fmt.Errorf("%w, so it is left as it is; name another file", err)
	}
	return nil
}

func (b *Backup) snapshot() *snapshot {
	s := new(snapshot)
	for _, content := range b.Objects {
		s.objects = append(s.objects, manifest.New(content).Copy())
	}
	s.held = manifest.NewIndex(s.objects)
	return s
}

// Items lists the backup's objects.
func (b *Backup) Items() (items []Item) {
	for _, content := range b.Objects {
		items = append(items, Item{Key: manifest.New(content).Key()})
	}
	return items
}

// A Restore gives a backup's clusters to a management cluster.
type Restore struct {
	Backup *Backup
	To     *kube.Client
	// Others are the servers that can be reached. A move since the backup may have made any of them the clusters' manager.
	Others []*kube.Client
	// Prepare and DryRun are as in a Move.
	Prepare func(context.Context) error
	DryRun  bool
}

// Run restores the backup, or finishes a restore that was cut short. A cluster that was paused stays so.
func (r Restore) Run(ctx context.Context) ([]Item, error) {
	j := &journal{Run: rand.Text(), Source: r.Backup.Source, IsRestore: true}
	earlier, err := takeUp(ctx, r.To, *j, r.DryRun)
	switch {
	case err != nil:
		return nil, err
	case earlier != nil:
		return earlier.items(), r.finish(ctx, earlier)
	}
	s := r.Backup.snapshot()
	if j.Created, err = s.absentFrom(ctx, r.To); err != nil {
		return nil, err
	}
	if err := r.checkOthers(ctx, s); err != nil {
		return nil, err
	}
	if err := r.Prepare(ctx); err != nil || r.DryRun {
		return j.items(), err
	}
	if err := r.copy(ctx, j, s); err != nil {
		return nil, err
	}
	return j.items(), r.finish(ctx, j)
}

// checkOthers refuses to give a cluster a second manager.
func (r Restore) checkOthers(ctx context.Context, s *snapshot) error {
	endpoint, saved := manifest.Path{"spec", "controlPlaneEndpoint"}, manifest.NewIndex(s.clusters())
	hasAnswered := r.To.Server() == r.Backup.Server
	for _, other := range r.Others {
		clusters, err := other.List(ctx, kube.Any(kinds.Cluster), "", "")
		hasAnswered = hasAnswered || err == nil && other.Server() == r.Backup.Server
		for _, live := range clusters {
			// A move gives a cluster another UID.
			same := saved[live.Key()]
			if same != nil && reflect.DeepEqual(endpoint.In(same.Object), endpoint.In(live.Object)) && !contract.IsPaused(live) {
				return fmt.Errorf("%s still manages cluster %s; pause it there first, or move it instead", other.Place(), live.GetName())
			}
		}
	}
	if !hasAnswered {
		r.To.Notify.Warnf("%s cannot be asked for its clusters, so make sure that nothing else manages these", r.Backup.Server)
	}
	return nil
}

func (r Restore) copy(ctx context.Context, j *journal, s *snapshot) error {
	destination, err := ID(ctx, r.To)
	if err := errors.Join(err, r.To.Rediscover()); err != nil {
		return err
	}
	if j.Created, err = s.absentFrom(ctx, r.To); err != nil {
		return err
	}
	for _, cluster := range s.clusters() {
		if !contract.IsPaused(cluster) {
			pause(cluster, destination)
		}
	}
	r.To.Notify.Stepf("Restoring %s to %s.", message.Count(len(s.clusters()), "cluster"), r.To.Place())
	if err := j.save(ctx, r.To); err != nil {
		return err
	}
	if err := s.copyTo(ctx, r.To, j.Created); err != nil {
		return stillPaused(err)
	}
	j.IsCopied = true
	return stillPaused(j.save(ctx, r.To))
}

func (r Restore) finish(ctx context.Context, j *journal) error {
	if err := resume(ctx, r.To, j.Created); err != nil {
		return stillPaused(err)
	}
	return j.close(ctx, r.To)
}
