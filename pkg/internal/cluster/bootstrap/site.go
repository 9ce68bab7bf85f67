// Package bootstrap makes a management cluster from nothing, and destroys it, by way of a temporary one. It keeps no state of
// its own: each run looks at kind, the kubeconfig and the clusters to see how far the last one came.
package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// Temporary says how to get the temporary management cluster.
type Temporary struct {
	// Own, if not nil, is a cluster of the user's. It takes the place of kind, and is never removed.
	Own *kube.Client
	// Image is that of kind's node, and Dir a folder for kind's kubeconfigs.
	Image, Dir string
	Notify     *message.Notifier
}

// A site is the temporary cluster of one management cluster. Only one run on this machine has it at a time.
type site struct {
	Temporary
	cluster string
	kind    *kindCluster
	// client is nil until the temporary cluster runs.
	client *kube.Client
	lock   *fileset.Lock
	// isHalfMade says that kind's node is there, and was never set up.
	isHalfMade bool
}

// open finds what an earlier run has left, and changes nothing.
func (t Temporary) open(ctx context.Context, cluster string) (*site, error) {
	dir := filepath.Join(t.Dir, cluster)
	lock, err := fileset.LockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &site{Temporary: t, cluster: cluster, client: t.Own, lock: lock}
	if t.Own == nil {
		err = s.findKind(ctx, dir)
	}
	if err != nil {
		lock.Unlock()
		return nil, err
	}
	return s, nil
}

func (s *site) findKind(ctx context.Context, dir string) error {
	found, exists, err := findKind(KindName(s.cluster), dir, s.Notify)
	if s.kind = found; !exists {
		return err
	}
	isReady, err := s.kind.isReady(ctx)
	if s.isHalfMade = !isReady; !isReady {
		return err
	}
	s.client, err = s.kind.connect(ctx)
	return err
}

func (s *site) close() { s.lock.Unlock() }

// start makes the temporary cluster run.
func (s *site) start(ctx context.Context, node Node) (err error) {
	if s.client != nil {
		return nil
	}
	if s.isHalfMade {
		if err := s.kind.delete(); err != nil {
			return err
		}
	}
	if err := s.kind.start(ctx, s.Image, node); err != nil {
		return err
	}
	s.client, err = s.kind.connect(ctx)
	return err
}

// held returns the Cluster of the site's name that the temporary cluster has, in any namespace, or nil.
func (s *site) held(ctx context.Context) (*manifest.Object, error) {
	if s.client == nil {
		return nil, nil
	}
	return findCluster(ctx, s.client, s.cluster)
}

func findCluster(ctx context.Context, client *kube.Client, name string) (found *manifest.Object, _ error) {
	clusters, err := client.List(ctx, kube.Any(kinds.Cluster), "", "")
	for _, cluster := range clusters {
		if cluster.GetName() != name {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("%s has a cluster %s in both %s and %s",
				client.Place(), name, found.GetNamespace(), cluster.GetNamespace())
		}
		found = cluster
	}
	return found, err
}

// checkAlone refuses a temporary cluster whose other clusters would be moved along.
func (s *site) checkAlone(ctx context.Context, namespace string) error {
	if s.client == nil {
		return nil
	}
	clusters, err := s.client.List(ctx, kube.Any(kinds.Cluster), namespace, "")
	for _, cluster := range clusters {
		if cluster.GetName() != s.cluster {
			return fmt.Errorf("%s has the cluster %s in namespace %s, which would be moved too; use a namespace of its own for %s",
				s.client.Place(), cluster.GetName(), namespace, s.cluster)
		}
	}
	return err
}

// remove deletes kind, unless it holds a cluster.
func (s *site) remove(ctx context.Context) error {
	if s.kind == nil || s.client == nil && !s.isHalfMade {
		return nil
	}
	if s.client != nil {
		clusters, err := s.client.List(ctx, kube.Any(kinds.Cluster), "", "")
		isArriving, journalErr := move.IsArriving(ctx, s.client)
		switch {
		case err != nil || journalErr != nil:
			return errors.Join(err, journalErr)
		case len(clusters) > 0, isArriving:
			return errors.New("kind still holds a cluster; move or delete that")
		}
	}
	s.Notify.Stepf("Removing the kind cluster %s.", s.kind.name)
	s.client = nil
	return s.kind.delete()
}

// explain adds to a failure how to look at the temporary cluster, and how to go on.
func (s *site) explain(err error, namespace string) error {
	if err == nil || s.client == nil {
		return err
	}
	if s.kind == nil {
		return message.WithHint(err, message.Hint{CommandLine: "the same command goes on", API: "the same call goes on"})
	}
	look := "the kind cluster " + s.kind.name + " is kept; "
	return message.WithHint(err, message.Hint{
		CommandLine: fmt.Sprintf("%ssee `lcm cluster get %s -n %s --kubeconfig %s`\n"+
			"the same command goes on from here, and `lcm management-cluster destroy %[2]s` removes everything",
			look, s.cluster, namespace, s.kind.kubeconfig()),
		API: look + "its kubeconfig is " + s.kind.kubeconfig() + ", and the same call goes on from here",
	})
}

// openSelfHosted reads a cluster from its own server, and refuses one that the server manages and is not.
func openSelfHosted(ctx context.Context, self *kube.Client, name string) (*workload.Cluster, error) {
	object, err := findCluster(ctx, self, name)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fmt.Errorf("cluster %q %w on %s", name, workload.ErrNotFound, self.Place())
	}
	cluster, err := workload.Open(ctx, self, object.GetNamespace(), name)
	if err != nil {
		return nil, err
	}
	isSelfHosted, err := cluster.IsSelfHosted(ctx)
	if err == nil && !isSelfHosted {
		err = fmt.Errorf("%s is a workload cluster of %s, and does not manage itself", name, self.Place())
	}
	return cluster, err
}
