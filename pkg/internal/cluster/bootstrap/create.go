package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Creation makes a cluster that manages itself. Its context in the kubeconfig is written before the move, so a run
// can tell where the last one stopped:
//
//	the temporary cluster has the Cluster  the context exists  the run
//	no                                     no                  starts at the beginning
//	yes, and not on its way                either              applies the cluster again, and goes on from there
//	yes, on its way                        yes                 finishes the move
//	no                                     yes                 finishes the move if need be, and removes kind
type Creation struct {
	Temporary
	Namespace, Name string
	// Kubeconfig is the file that gets the cluster's context, or "" for kubectl's.
	Kubeconfig string
	// Components are the providers' objects, and Node what kind's node needs apart from their mounts.
	Components []*manifest.Object
	Node       Node
	// Install gives a cluster the providers, and Apply creates or changes the cluster on a management cluster.
	Install, Apply func(context.Context, *kube.Client) error
	// Verify fails if the cluster on a management cluster is not what the inputs give.
	Verify  func(context.Context, *kube.Client) error
	Confirm func(question string) error
	// Timeout bounds each wait.
	Timeout time.Duration
}

// ContextName returns the name of a management cluster's context.
func ContextName(cluster string) string { return cluster + "-admin@" + cluster }

// Run makes the management cluster, or finishes a run that was cut short.
func (c Creation) Run(ctx context.Context) error {
	s, err := c.open(ctx, c.Name)
	if err != nil {
		return err
	}
	defer s.close()
	return s.explain(c.run(ctx, s), c.Namespace)
}

func (c Creation) run(ctx context.Context, s *site) error {
	held, err := s.held(ctx)
	if err != nil {
		return err
	}
	hasContext, err := kube.HasContext(c.Kubeconfig, ContextName(c.Name))
	if err != nil {
		return err
	}
	if held != nil && held.GetNamespace() != c.Namespace {
		return fmt.Errorf("cluster %s was begun in namespace %s, and not in %s", c.Name, held.GetNamespace(), c.Namespace)
	}
	isBuilt := hasContext && (held == nil || move.Destination(held) != "")
	if !isBuilt {
		err = c.build(ctx, s)
	}
	// The context may hold a token that has expired since it was written.
	if err == nil {
		err = c.renewContext(ctx, s)
	}
	if err != nil {
		return err
	}
	self, err := kube.Connect(ctx, c.Kubeconfig, ContextName(c.Name), c.Notify)
	if err != nil && held == nil && isBuilt {
		return fmt.Errorf("the kubeconfig has a context %s, so this cluster may exist already; if it does not, delete that context: %w",
			ContextName(c.Name), err)
	}
	if err != nil {
		return err
	}
	if err := c.moveIn(ctx, s, self); err != nil {
		return err
	}
	return c.finish(ctx, s, self)
}

// build creates the cluster on the temporary one, and gives it the providers.
func (c Creation) build(ctx context.Context, s *site) (err error) {
	if err := s.checkAlone(ctx, c.Namespace); err != nil {
		return err
	}
	if s.client == nil {
		if c.Node, err = c.Node.withMounts(c.Components, c.Confirm); err != nil {
			return err
		}
	}
	if err := s.start(ctx, c.Node); err != nil {
		return err
	}
	if err := c.Install(ctx, s.client); err != nil {
		return err
	}
	if err := s.client.Rediscover(); err != nil {
		return err
	}
	// A webhook's Service answers a moment after its Deployment is available, and a wait repeats what fails for that.
	err = s.client.Wait(ctx, time.Now().Add(min(c.Timeout, 2*time.Minute)), func(context.Context) (string, error) {
		return "", c.Apply(ctx, s.client)
	})
	if err != nil {
		return err
	}
	cluster, err := workload.Open(ctx, s.client, c.Namespace, c.Name)
	if err != nil {
		return err
	}
	self, err := c.connectNew(ctx, cluster)
	if err != nil {
		return err
	}
	// The providers are installed while the workers boot. A machine that fails says more than a pod that it keeps waiting.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	installed := make(chan error, 1)
	go func() { installed <- c.Install(ctx, self) }()
	if err := c.awaitReady(ctx, cluster); err != nil {
		stop()
		<-installed
		return err
	}
	return <-installed
}

// connectNew waits for the cluster's API server, and writes its context.
func (c Creation) connectNew(ctx context.Context, cluster *workload.Cluster) (self *kube.Client, _ error) {
	deadline := time.Now().Add(c.Timeout)
	if err := cluster.Await(ctx, workload.Initialized, deadline); err != nil {
		return nil, err
	}
	kubeconfig, err := cluster.Kubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.writeContext(ctx, kubeconfig); err != nil {
		return nil, err
	}
	err = cluster.Client.Wait(ctx, deadline, func(ctx context.Context) (_ string, err error) {
		self, err = kube.Connect(ctx, c.Kubeconfig, ContextName(c.Name), c.Notify)
		if err != nil {
			return fmt.Sprintf("this machine to reach cluster %s (%v)", c.Name, err), nil
		}
		return "", nil
	})
	return self, err
}

// renewContext writes the context again, as long as the temporary cluster has the cluster's kubeconfig.
func (c Creation) renewContext(ctx context.Context, s *site) error {
	held, err := s.held(ctx)
	if held == nil {
		return err
	}
	cluster, err := workload.Open(ctx, s.client, c.Namespace, c.Name)
	if err != nil {
		return err
	}
	kubeconfig, err := cluster.Kubeconfig(ctx)
	if errors.Is(err, workload.ErrNoKubeconfig) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.writeContext(ctx, kubeconfig)
}

func (c Creation) writeContext(ctx context.Context, kubeconfig []byte) error {
	return kube.AddContext(ctx, c.Kubeconfig, ContextName(c.Name), c.Namespace, kubeconfig, c.Notify)
}

func (c Creation) awaitReady(ctx context.Context, cluster *workload.Cluster) error {
	deadline := time.Now().Add(c.Timeout)
	if err := cluster.Await(ctx, workload.Available, deadline); err != nil {
		return err
	}
	return cluster.Await(ctx, workload.UpToDate, deadline)
}

// moveIn moves the cluster into itself, unless that is done.
func (c Creation) moveIn(ctx context.Context, s *site, self *kube.Client) error {
	held, err := s.held(ctx)
	if err != nil {
		return err
	}
	isArriving, err := move.IsArriving(ctx, self)
	switch {
	case err != nil, held == nil && !isArriving:
		return err
	case s.client == nil:
		return errors.New("the cluster was being moved from a temporary cluster that is not there; name the one that the first run had")
	}
	_, err = move.Move{From: s.client, To: self, Namespace: c.Namespace}.Run(ctx)
	return err
}

// finish waits until the cluster's own controllers have taken it up, and only then removes kind.
func (c Creation) finish(ctx context.Context, s *site, self *kube.Client) error {
	cluster, err := openSelfHosted(ctx, self, c.Name)
	if err != nil {
		return fmt.Errorf("the kubeconfig has a context %s that is not from this command; rename it, or choose another name: %w",
			ContextName(c.Name), err)
	}
	if err := c.awaitReady(ctx, cluster); err != nil {
		return err
	}
	lasting, err := cluster.UserKubeconfig(ctx)
	// Once the temporary cluster is gone, the context is the user's to change.
	if len(lasting) > 0 && s.client != nil {
		err = c.writeContext(ctx, lasting)
	}
	if err != nil {
		return err
	}
	if err := s.remove(ctx); err != nil {
		return err
	}
	if err := c.Verify(ctx, self); err != nil {
		return message.WithHint(err, message.Hint{CommandLine: "change it with `lcm cluster apply`", API: "change it with ApplyCluster"})
	}
	if err := kube.UseContext(ctx, c.Kubeconfig, ContextName(c.Name)); err != nil {
		return err
	}
	c.Notify.Stepf("Cluster %s manages itself, and %s is the kubeconfig's current context.", c.Name, ContextName(c.Name))
	return nil
}
