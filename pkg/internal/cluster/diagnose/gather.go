package diagnose

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Facts are what a management cluster holds of one cluster.
type Facts struct {
	now time.Time
	// objects has the Cluster first, and no Secret or ConfigMap.
	objects []*manifest.Object
	// known has each object that was asked for, and nil for one that does not exist.
	known   manifest.Index
	events  []*manifest.Object
	missing []missing
	// down has the controllers of the cluster's kinds that do not run.
	down []management.Controller
	// unconverted has the error for each kind that cannot be read because its provider's webhook does not answer.
	unconverted map[schema.GroupKind]string
	// unfinished is the Secret of lcm's record, if that holds an unfinished change.
	unfinished *manifest.Object
	// isBindingUnread says that it is not known which ClusterResourceSets are applied.
	isBindingUnread bool
	skipped         []string
	// secrets knows the values to hide. It is not the call's Notifier, since a Secret may also hold ordinary words.
	secrets *message.Notifier
}

// A gatherer reads facts. It goes on past what it may not read, and keeps the first other error.
type gatherer struct {
	*Facts
	client      *kube.Client
	controllers []management.Controller
	err         error
}

var eventKind = schema.GroupKind{Kind: "Event"}

// Gather reads the facts of a cluster. They are nil if there is no such cluster.
func Gather(ctx context.Context, client *kube.Client, namespace, name string) (*Facts, error) {
	g := &gatherer{client: client, Facts: &Facts{
		now: time.Now(), known: manifest.Index{}, unconverted: map[schema.GroupKind]string{}, secrets: new(message.Notifier),
	}}
	cluster, err := client.Get(ctx, kube.Any(kinds.Cluster), namespace, name)
	if cluster == nil {
		return nil, err
	}
	g.add(cluster)
	g.controllers, err = management.Controllers(ctx, client)
	g.check("the controllers' Deployments", err)
	g.readParts(ctx)
	g.readAddons(ctx)
	g.followReferences(ctx)
	for _, event := range g.list(ctx, eventKind, namespace, "") {
		if slices.ContainsFunc(g.objects, func(object *manifest.Object) bool { return isAbout(event, object) }) {
			g.events = append(g.events, event)
		}
	}
	if down := slices.DeleteFunc(slices.Clone(g.controllers), func(c management.Controller) bool { return c.Outage == "" }); len(down) > 0 {
		g.down = g.inUse(ctx, down)
	}
	g.learnSecrets(ctx)
	return g.Facts, g.err
}

func (f *Facts) cluster() *manifest.Object { return f.objects[0] }

func (g *gatherer) add(object *manifest.Object) {
	if g.known[object.Key()] == nil {
		g.known[object.Key()] = object
		if kind := object.GroupKind(); kind != kinds.Secret && kind != kinds.ConfigMap {
			g.objects = append(g.objects, object)
		}
	}
}

// check reports whether a read has succeeded.
func (g *gatherer) check(what string, err error) bool {
	switch {
	case err == nil:
		return true
	case apierrors.IsForbidden(err):
		g.skip(what + " (forbidden)")
	case kube.WebhookDown(err):
		g.skip(what + " (a webhook does not answer)")
	case g.err == nil:
		g.err = err
	}
	return false
}

func (f *Facts) skip(what string) {
	if !slices.Contains(f.skipped, what) {
		f.skipped = append(f.skipped, what)
	}
}

func (g *gatherer) checkKind(kind schema.GroupKind, err error) bool {
	if err != nil && kube.WebhookDown(err) && kind.Group != kinds.AddonsGroup {
		g.unconverted[kind] = errors.Unwrap(err).Error()
	}
	return g.check("objects of the kind "+kind.Kind, err)
}

func (g *gatherer) list(ctx context.Context, kind schema.GroupKind, namespace, selector string) []*manifest.Object {
	objects, err := g.client.List(ctx, kube.Any(kind), namespace, selector)
	g.checkKind(kind, err)
	return objects
}

// get returns an object, which is nil if it is absent. isKnown is false if it cannot be read.
func (g *gatherer) get(ctx context.Context, key manifest.Key) (object *manifest.Object, isKnown bool) {
	if g.client.IsClusterScoped(key.GroupKind) {
		key.Namespace = ""
	}
	if object, isKnown := g.known[key]; isKnown {
		return object, true
	}
	object, err := g.client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
	switch {
	case !g.checkKind(key.GroupKind, err):
		return nil, false
	case object == nil:
		g.known[key] = nil
	default:
		g.add(object)
	}
	return object, true
}

func (f *Facts) selector() string { return contract.ClusterNameLabel + "=" + f.cluster().GetName() }

// readParts reads core's objects, and then the machines' own with one request a kind.
func (g *gatherer) readParts(ctx context.Context) {
	namespace := g.cluster().GetNamespace()
	todo := []schema.GroupKind{kinds.MachineDeployment, kinds.MachinePool, kinds.MachineHealthCheck, kinds.MachineSet, kinds.Machine}
	for i := 0; i < len(todo); i++ {
		for _, object := range g.list(ctx, todo[i], namespace, g.selector()) {
			g.add(object)
			if todo[i] != kinds.Machine {
				continue
			}
			for _, key := range contractReferences(object) {
				if !slices.Contains(todo, key.GroupKind) {
					todo = append(todo, key.GroupKind)
				}
			}
		}
	}
}

// readAddons reads the add-ons that select the cluster, and what their controllers have made for it.
func (g *gatherer) readAddons(ctx context.Context) {
	cluster := g.cluster()
	for _, kind := range g.client.Kinds() {
		if kind.Group != kinds.AddonsGroup {
			continue
		}
		addons, err := g.client.List(ctx, kube.Any(kind), cluster.GetNamespace(), "")
		if !g.checkKind(kind, err) && kind == addon.Binding {
			g.isBindingUnread = true
		}
		for _, object := range addons {
			isFor := contract.ClusterName(object) == cluster.GetName() || object.Text("spec", "clusterName") == cluster.GetName()
			if isFor || addon.Selects(object, cluster) {
				g.add(object)
			}
		}
	}
}

// inUse returns those of some controllers whose providers define the cluster's kinds.
func (g *gatherer) inUse(ctx context.Context, controllers []management.Controller) []management.Controller {
	used := map[schema.GroupKind]bool{}
	for _, object := range g.objects {
		used[object.GroupKind()] = true
	}
	for kind := range g.unconverted {
		used[kind] = true
	}
	providers := map[string]bool{label.CoreName: true}
	for kind := range used {
		if kind.Group == kinds.CoreGroup || kinds.IsBuiltin(kind.Group) {
			continue
		}
		sample := manifest.New(map[string]any{})
		sample.SetGroupVersionKind(kube.Any(kind))
		crd, err := g.client.Get(ctx, kube.Any(kinds.CRD), "", g.client.AccessTo("get", sample).Resource+"."+kind.Group)
		if g.check("the CRDs, which say whose controller a kind has", err) && crd != nil {
			providers[crd.GetLabels()[label.ProviderKey]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(controllers), func(c management.Controller) bool { return !providers[c.Provider] })
}
