package move

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client/cluster"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// clusterctl's ObjectMover knows which objects belong to a cluster, in which order to create them, and how to mend their
// owners. It cannot go on after an interruption, since it refuses the clusters that it has paused itself. So it runs in two
// halves, from a server into memory and from memory to a server, and lcm pauses, deletes and resumes between them.

// An end is one side of a run of the mover. It has only the requests that the mover sends.
type end struct {
	client.Client
	list func(ctx context.Context, kind schema.GroupVersionKind, namespace, selector string) ([]*manifest.Object, error)
	get  func(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*manifest.Object, error)
	// create returns the object as it then is. deleted is told of each object that the mover would delete.
	create  func(context.Context, *manifest.Object) (*manifest.Object, error)
	deleted func(manifest.Key)
	// awaitsRelease says that the clusters are paused, so that providers will take their marks against a move off.
	awaitsRelease bool

	// stop ends the run. The mover would repeat a request that fails for minutes.
	stop     context.CancelCauseFunc
	failures int
}

// maxFailures is how many requests may fail in a row. A webhook's cache may lack an object that was just made.
const maxFailures = 6

type proxy struct {
	clusterctl.Proxy
	end *end
}

func (p proxy) NewClient(context.Context) (client.Client, error) { return p.end, nil }

// runMover moves the objects of a namespace, or for "" of all.
func runMover(ctx context.Context, from, to *end, namespace string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	from.stop, to.stop = stop, stop
	connect := func(e *end) clusterctl.Client {
		return clusterctl.New(clusterctl.Kubeconfig{}, nil, clusterctl.InjectProxy(proxy{end: e}))
	}
	err := connect(from).ObjectMover().Move(ctx, namespace, connect(to), false)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (e *end) note(err error) error {
	if err == nil {
		e.failures = 0
	} else if e.failures++; e.failures == maxFailures {
		e.stop(err)
	}
	return err
}

// Get answers the mover's own checks of readiness and pauses with a yes. lcm makes those checks, with its own exceptions.
func (e *end) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch typed := object.(type) {
	case *clusterv1.Cluster:
		typed.Status.Initialization.InfrastructureProvisioned = new(true)
		initialized := metav1.Condition{Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue}
		typed.Status.Conditions = []metav1.Condition{initialized}
		return nil
	case *clusterv1.Machine:
		typed.Status.NodeRef.Name = key.Name
		return nil
	case *clusterv1.ClusterClass, *corev1.Namespace:
		return nil
	case *metav1.PartialObjectMetadata:
		if !e.awaitsRelease {
			return nil
		}
	}
	// A target is read only ahead of a patch.
	if e.get == nil {
		return nil
	}
	kind := object.GetObjectKind().GroupVersionKind()
	found, err := e.get(ctx, kind, key.Namespace, key.Name)
	if found == nil && err == nil {
		err = apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	if e.note(err) != nil {
		return err
	}
	if content, isContent := object.(*unstructured.Unstructured); isContent {
		content.Object = found.DeepCopy().Object
	}
	object.SetAnnotations(found.GetAnnotations())
	return nil
}

// List gives no typed Clusters. The mover asks for them to spare a shared class, which lcm's graph does for every kind.
func (e *end) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind, selector := list.GetObjectKind().GroupVersionKind(), ""
	switch list.(type) {
	case *clusterv1.ClusterList:
		return nil
	case *apiextensionsv1.CustomResourceDefinitionList:
		kind, selector = kube.Any(kinds.CRD), clusterctlv1.ClusterctlLabel
	case *clusterctlv1.ProviderList:
		kind = clusterctlv1.GroupVersion.WithKind("Provider")
	}
	objects, err := e.list(ctx, kind, new(client.ListOptions).ApplyOptions(options).Namespace, selector)
	if e.note(err) != nil {
		return err
	}
	content := unstructured.UnstructuredList{}
	for _, object := range objects {
		content.Items = append(content.Items, *object.DeepCopy())
	}
	if plain, isPlain := list.(*unstructured.UnstructuredList); isPlain {
		plain.Items = content.Items
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content.UnstructuredContent(), list)
}

func (e *end) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	content, isContent := object.(*unstructured.Unstructured)
	if !isContent {
		return fmt.Errorf("the mover creates a %T, which lcm does not expect", object)
	}
	created, err := e.create(ctx, manifest.New(content.DeepCopy().Object))
	if e.note(err) == nil {
		object.SetUID(created.GetUID())
	}
	return err
}

// Patch does nothing. The mover's patches pause and resume, restore managed fields and prepare deletions.
func (*end) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

func (e *end) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	kind := object.GetObjectKind().GroupVersionKind().GroupKind()
	e.deleted(manifest.Key{GroupKind: kind, Namespace: object.GetNamespace(), Name: object.GetName()})
	return nil
}
