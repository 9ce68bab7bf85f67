package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// A Destruction moves a cluster that manages itself to a temporary one, and deletes it there. It also removes what a
// Creation that failed has made.
type Destruction struct {
	Temporary
	Name string
	// Kubeconfig is as in a Creation. Connect reaches the cluster if that has no context from a Creation, or if
	// IsElsewhere says that the user has named another.
	Kubeconfig  string
	Connect     func(context.Context) (*kube.Client, error)
	IsElsewhere bool
	// Node returns what kind's node needs, for the revision that made the cluster. That may be nil.
	Node func(context.Context, *state.Revision) (Node, error)
	// Prepare gives one cluster the providers of another, with the values of this run.
	Prepare func(ctx context.Context, from, to *kube.Client) error
	Confirm func(question string) error
	Timeout time.Duration
}

// Run destroys the cluster, or finishes a run that was cut short.
func (d Destruction) Run(ctx context.Context) error {
	s, err := d.open(ctx, d.Name)
	if err != nil {
		return err
	}
	defer s.close()
	held, err := s.held(ctx)
	if err != nil {
		return err
	}
	isMoved, err := d.isMoved(ctx, s, held)
	switch {
	case err != nil:
	case !isMoved:
		held, err = d.moveOut(ctx, s, held)
	case held != nil:
		err = d.consent(ctx, s.client, held)
		// This run may bring the credentials that the last one lacked.
		if err == nil {
			err = d.Prepare(ctx, s.client, s.client)
		}
	}
	if err == nil {
		err = d.delete(ctx, s, held)
	}
	if held == nil || errors.Is(err, apply.ErrDeclined) {
		return err
	}
	return s.explain(err, held.GetNamespace())
}

// isMoved reports whether the temporary cluster alone has all that is left of the cluster.
func (d Destruction) isMoved(ctx context.Context, s *site, held *manifest.Object) (bool, error) {
	if s.client != nil {
		isArriving, err := move.IsArriving(ctx, s.client)
		if isArriving || err != nil {
			return false, err
		}
	}
	if held != nil && move.Destination(held) == "" {
		return true, d.checkSelf(ctx, s, held)
	}
	if held != nil {
		return false, nil
	}
	// The context is removed before the cluster is deleted. So with kind and without a context, only kind is left.
	hasContext, err := d.hasContext()
	if hasContext || d.IsElsewhere || err != nil || s.kind == nil || s.client == nil && !s.isHalfMade {
		return false, err
	}
	self, err := d.Connect(ctx)
	if err == nil {
		_, err = openSelfHosted(ctx, self, d.Name)
	}
	return err != nil, ctx.Err()
}

// checkSelf looks at the management cluster, if it answers. One that has itself is not the temporary cluster's of that name,
// and one that was never finished may already manage others.
func (d Destruction) checkSelf(ctx context.Context, s *site, held *manifest.Object) error {
	if hasContext, err := d.hasContext(); !hasContext && !d.IsElsewhere {
		return err
	}
	self, err := d.connect(ctx)
	if err != nil {
		// A cluster that is half made, or half deleted, does not answer.
		return ctx.Err()
	}
	own, err := findCluster(ctx, self, d.Name)
	if own != nil && move.Destination(own) == "" {
		return fmt.Errorf("%s has another cluster %s; use another temporary cluster", s.client.Place(), d.Name)
	}
	if err == nil {
		err = checkManagesNoOther(ctx, self, held)
	}
	if kube.Transient(err) {
		return ctx.Err()
	}
	return err
}

func (d Destruction) hasContext() (bool, error) {
	if d.IsElsewhere {
		return false, nil
	}
	return kube.HasContext(d.Kubeconfig, ContextName(d.Name))
}

func (d Destruction) connect(ctx context.Context) (*kube.Client, error) {
	hasContext, err := d.hasContext()
	switch {
	case err != nil:
		return nil, err
	case hasContext:
		return kube.Connect(ctx, d.Kubeconfig, ContextName(d.Name), d.Notify)
	}
	return d.Connect(ctx)
}

// moveOut takes the cluster to the temporary one, and returns its Cluster there.
func (d Destruction) moveOut(ctx context.Context, s *site, held *manifest.Object) (*manifest.Object, error) {
	self, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.finishCreation(ctx, s, self, held); err != nil {
		return nil, err
	}
	// After an earlier run's point of no return, only the temporary cluster may have the Cluster.
	source, asked := self, held
	if own, err := findCluster(ctx, self, d.Name); own != nil || held == nil {
		cluster, openErr := openSelfHosted(ctx, self, d.Name)
		if err := errors.Join(err, openErr); err != nil {
			return nil, err
		}
		asked = cluster.Object
	} else {
		source = s.client
	}
	if err := checkManagesNoOther(ctx, self, asked); err != nil {
		return nil, err
	}
	if err := s.checkAlone(ctx, asked.GetNamespace()); err != nil {
		return nil, err
	}
	if err := d.consent(ctx, source, asked); err != nil {
		return nil, err
	}
	if err := d.start(ctx, s, self, asked); err != nil {
		return nil, err
	}
	prepare := func(ctx context.Context) error {
		if err := d.Prepare(ctx, self, s.client); err != nil {
			return err
		}
		// Starting kind and the providers has taken a while.
		return errors.Join(checkManagesNoOther(ctx, self, asked), s.client.Rediscover())
	}
	_, err = move.Move{From: self, To: s.client, Namespace: asked.GetNamespace(), Prepare: prepare, Unsettled: true}.Run(ctx)
	return asked, err
}

// finishCreation ends the move of a Creation that was cut short in it.
func (d Destruction) finishCreation(ctx context.Context, s *site, self *kube.Client, held *manifest.Object) error {
	id, err := move.ID(ctx, self)
	if err != nil {
		return err
	}
	isArriving, err := move.IsArriving(ctx, self)
	if err != nil || s.client == nil || !isArriving && (held == nil || move.Destination(held) != id) {
		return err
	}
	_, err = move.Move{From: s.client, To: self, Namespace: self.Namespace, Unsettled: true}.Run(ctx)
	return err
}

func checkManagesNoOther(ctx context.Context, self *kube.Client, own *manifest.Object) error {
	clusters, err := self.List(ctx, kube.Any(kinds.Cluster), "", "")
	var others []string
	for _, cluster := range clusters {
		if cluster.Key() != own.Key() {
			others = append(others, cluster.GetNamespace()+"/"+cluster.GetName())
		}
	}
	if len(others) > 0 {
		return fmt.Errorf("%s still manages %s; delete or move that first", own.GetName(), message.List(others))
	}
	return err
}

// consent refuses a protected cluster, and else asks.
func (d Destruction) consent(ctx context.Context, manager *kube.Client, object *manifest.Object) error {
	cluster, err := workload.Open(ctx, manager, object.GetNamespace(), d.Name)
	if err != nil {
		return err
	}
	if err := apply.CheckUnprotected(cluster); err != nil {
		return err
	}
	return d.Confirm(fmt.Sprintf("This %s, with all that runs on it. Destroy the management cluster %s, found on %s?",
		cluster.DeletionImpact(), d.Name, manager.Place()))
}

func (d Destruction) start(ctx context.Context, s *site, self *kube.Client, cluster *manifest.Object) error {
	if s.client != nil {
		return nil
	}
	record, err := (&state.Store{Client: self, Namespace: cluster.GetNamespace(), Cluster: d.Name}).Load(ctx)
	if err != nil {
		return err
	}
	var revision *state.Revision
	if record != nil {
		revision = record.Latest()
	}
	node, err := d.Node(ctx, revision)
	if err != nil {
		return err
	}
	controllers, err := self.List(ctx, kube.Any(kinds.Deployment), "", label.ClusterctlKey)
	if err != nil {
		return err
	}
	if node, err = node.withMounts(controllers, d.Confirm); err != nil {
		return err
	}
	return s.start(ctx, node)
}

// delete deletes the cluster from the temporary one, if it is still there, and then kind.
func (d Destruction) delete(ctx context.Context, s *site, held *manifest.Object) error {
	if !d.IsElsewhere {
		if err := kube.RemoveContext(ctx, d.Kubeconfig, ContextName(d.Name)); err != nil {
			return err
		}
	}
	if held != nil {
		deletion, err := apply.Delete(ctx, s.client, held.GetNamespace(), d.Name)
		if err != nil {
			return err
		}
		if err := deletion.Run(ctx, true, time.Now().Add(d.Timeout)); err != nil {
			return err
		}
	}
	if err := s.remove(ctx); err != nil {
		return err
	}
	if held == nil {
		d.Notify.Stepf("No cluster %s was left.", d.Name)
	} else {
		d.Notify.Stepf("The management cluster %s is destroyed.", d.Name)
	}
	return nil
}
