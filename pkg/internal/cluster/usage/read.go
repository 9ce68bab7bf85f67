package usage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A scope is the part of the graph in one namespace, or in all.
type scope struct {
	objects manifest.Index
	// clusters holds the Clusters of each namespace.
	clusters map[string][]*manifest.Object
	edges
	// appliedFor has the clusters whose records hold each object.
	appliedFor map[manifest.Key][]manifest.Key
	gaps       []gap
	// searched, if not nil, has the only namespaces in which some kind was listed.
	searched []string
}

// A gap is something that could not be read.
type gap struct {
	text string
	// record names the cluster whose record it is. Only its namespace is set for all the records of one.
	record manifest.Key
}

// A reader lists Cluster API's own kinds, then each kind that their objects or the records name, and so on. It takes
// all objects of such a kind, so that one made by hand counts before anything refers to it. A provider that no cluster
// uses is never asked, so its broken webhook holds nothing up.
type reader struct {
	*scope
	client    *kube.Client
	namespace string
	// byGroup and byName hold the server's kinds.
	byGroup, byName map[string][]schema.GroupKind
	queue           []schema.GroupKind
	queued          map[schema.GroupKind]bool
	// parts holds the kinds of the Clusters' control planes and infrastructure, which may be in any group.
	parts map[schema.GroupKind]bool
}

func read(ctx context.Context, client *kube.Client, namespace string) (*scope, error) {
	r := &reader{
		scope: &scope{
			objects: manifest.Index{}, clusters: map[string][]*manifest.Object{}, edges: edges{},
			appliedFor: map[manifest.Key][]manifest.Key{},
		},
		client: client, namespace: namespace, byGroup: map[string][]schema.GroupKind{}, byName: map[string][]schema.GroupKind{},
		queued: map[schema.GroupKind]bool{}, parts: map[schema.GroupKind]bool{},
	}
	for _, kind := range client.Kinds() {
		r.byGroup[kind.Group], r.byName[kind.Kind] = append(r.byGroup[kind.Group], kind), append(r.byName[kind.Kind], kind)
	}
	// The Clusters come first: they tell in which namespaces to look, if the user may not look in all.
	r.enqueue(kinds.Cluster)
	if err := r.drain(ctx); err != nil {
		return nil, err
	}
	if err := r.readRecords(ctx); err != nil {
		return nil, err
	}
	r.enqueue(kinds.ClusterClass, kinds.MachineDeployment, kinds.MachinePool, kinds.MachineSet, kinds.Machine, kinds.MachineHealthCheck)
	r.enqueue(r.byGroup[kinds.AddonsGroup]...)
	return r.scope, r.drain(ctx)
}

func (r *reader) enqueue(found ...schema.GroupKind) {
	for _, kind := range found {
		// Kubernetes' own kinds are only referred to, and a binding only reports what was applied.
		isLeaf := kinds.IsBuiltin(kind.Group) || kind.Kind == kinds.ClusterResourceSet.Kind+"Binding"
		isOutside := r.namespace != "" && !contract.IsLocal(kind) && kind != kinds.ClusterClass && !r.parts[kind]
		if !r.queued[kind] && !isLeaf && !isOutside {
			r.queue, r.queued[kind] = append(r.queue, kind), true
		}
	}
}

// standalone selects the Machines that no group has made. For the others, the group speaks.
const standalone = "!" + kinds.CoreGroup + "/set-name,!" + kinds.CoreGroup + "/control-plane-name,!" + kinds.CoreGroup + "/pool-name"

func (r *reader) drain(ctx context.Context) error {
	for len(r.queue) > 0 {
		batch := r.queue
		r.queue = nil
		listings, err := syncx.Map(kube.Requests, batch, func(kind schema.GroupKind) (listing, error) {
			if kind == kinds.Machine {
				return r.list(ctx, kind, standalone)
			}
			return r.list(ctx, kind, "")
		})
		if err != nil {
			return err
		}
		for i, found := range listings {
			for _, namespace := range found.unread {
				r.gaps = append(r.gaps, gap{text: fmt.Sprintf("possibly a %s %s, which lcm cannot list", batch[i].Kind, in(namespace))})
			}
			if found.searched != nil {
				r.searched = found.searched
			}
			for _, object := range found.objects {
				r.add(object)
			}
		}
	}
	return nil
}

func in(namespace string) string {
	if namespace == "" {
		return "of another namespace"
	}
	return "in namespace " + namespace
}

// A listing has the objects of a kind, and the namespaces in which they cannot be listed. There, "" stands for any.
type listing struct {
	objects []*manifest.Object
	unread  []string
	// searched is nil unless the kind had to be listed in one namespace after another.
	searched []string
}

// list fails on an error that may pass, since a deletion that took it for a use would leave the object for good.
func (r *reader) list(ctx context.Context, kind schema.GroupKind, selector string) (found listing, err error) {
	found.objects, err = r.client.List(ctx, kube.Any(kind), r.namespace, selector)
	switch {
	case !isLasting(err):
		return found, err
	case r.namespace != "" || len(r.clusters) == 0 || r.client.IsClusterScoped(kind):
		return listing{unread: []string{r.namespace}}, nil
	}
	found.searched = r.namespacesInUse()
	for _, namespace := range found.searched {
		objects, err := r.client.List(ctx, kube.Any(kind), namespace, selector)
		switch {
		case isLasting(err):
			found.unread = append(found.unread, namespace)
		case err != nil:
			return found, err
		}
		found.objects = append(found.objects, objects...)
	}
	return found, nil
}

// namespacesInUse returns those of the Clusters and of their classes.
func (r *reader) namespacesInUse() []string {
	inUse := map[string]bool{}
	for namespace, clusters := range r.clusters {
		inUse[namespace] = true
		for _, cluster := range clusters {
			inUse[cmp.Or(contract.ReferenceFor(cluster, contract.ClassRole).Key.Namespace, namespace)] = true
		}
	}
	return slices.Sorted(maps.Keys(inUse))
}

func isLasting(err error) bool {
	return err != nil && (apierrors.IsForbidden(err) || kube.WebhookDown(err))
}

func (r *reader) add(object *manifest.Object) {
	if isSpent(object) {
		return
	}
	r.objects[object.Key()] = object
	if object.GroupKind() == kinds.Cluster {
		r.clusters[object.GetNamespace()] = append(r.clusters[object.GetNamespace()], object)
		r.parts[contract.ControlPlaneOf(object).GroupKind], r.parts[contract.InfrastructureOf(object).GroupKind] = true, true
	}
	for _, mention := range contract.Mentions(object) {
		r.edges[mention.Name] = append(r.edges[mention.Name], edge{mention, object})
		switch {
		case mention.Kind.Group != "":
			r.enqueue(mention.Kind)
		case mention.Kind.Kind != "":
			// A provider may have several groups, such as one for its control planes and one for their identities.
			r.enqueue(r.byName[mention.Kind.Kind]...)
		default:
			// A reference that states no kind stays within its object's group.
			for _, kind := range r.byGroup[object.GroupKind().Group] {
				if !r.queued[kind] && mention.Fits(kind) {
					r.enqueue(kind)
				}
			}
		}
	}
}

// isSpent reports whether an object will never again read what it names: a MachineSet that its MachineDeployment has
// emptied, or what was cloned for one machine.
func isSpent(object *manifest.Object) bool {
	if object.GroupKind() == kinds.MachineSet && len(object.GetOwnerReferences()) > 0 {
		wanted, _ := object.Number("spec.replicas")
		left, _ := object.Number("status.replicas")
		return wanted+left == 0 && object.GetOwnerReferences()[0].Kind == kinds.MachineDeployment.Kind
	}
	isCloned := object.Text("metadata", "annotations", contract.ClonedFromAnnotation) != "" || contract.FollowsTopology(object)
	ofControlPlane := object.Text("metadata", "labels", kinds.CoreGroup+"/control-plane-name") != ""
	isMachine := func(owner metav1.OwnerReference) bool { return owner.Kind == kinds.Machine.Kind }
	return (isCloned || ofControlPlane) && slices.ContainsFunc(object.GetOwnerReferences(), isMachine)
}

// readRecords notes what lcm has applied for each cluster, also for one whose creation has just begun.
func (r *reader) readRecords(ctx context.Context) error {
	found, err := r.list(ctx, kinds.Secret, state.ClusterLabel)
	if err != nil {
		return err
	}
	for _, namespace := range found.unread {
		text := fmt.Sprintf("possibly a cluster %s, whose records lcm cannot list", in(namespace))
		r.gaps = append(r.gaps, gap{text: text, record: manifest.Key{Namespace: namespace}})
	}
	secrets := manifest.NewIndex(found.objects)
	for _, secret := range found.objects {
		cluster := manifest.Key{GroupKind: kinds.Cluster, Namespace: secret.GetNamespace(), Name: secret.GetLabels()[state.ClusterLabel]}
		if secret.GetName() != state.SecretName(cluster.Name) {
			continue
		}
		record, err := state.DecodeCluster(secret, func(name string) (*manifest.Object, error) {
			return secrets[manifest.Key{GroupKind: kinds.Secret, Namespace: cluster.Namespace, Name: name}], nil
		})
		if err != nil {
			text := fmt.Sprintf("possibly cluster %s/%s, whose record is damaged", cluster.Namespace, cluster.Name)
			r.gaps = append(r.gaps, gap{text: text, record: cluster})
		}
		for key := range record.Uses() {
			r.appliedFor[key] = append(r.appliedFor[key], cluster)
			r.enqueue(key.GroupKind)
		}
	}
	return nil
}
