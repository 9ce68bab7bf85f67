// Package kube talks to a Kubernetes API server, in objects without Go types.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Requests is how many requests go to the server at once.
const Requests = 8

// A Client is a connection to one cluster.
type Client struct {
	// Namespace is that of the kubeconfig's context.
	Namespace string
	Notify    *message.Notifier

	dynamic   *dynamic.DynamicClient
	discovery discovery.CachedDiscoveryInterface

	mu     sync.Mutex
	groups []*restmapper.APIGroupResources
	mapper meta.RESTMapper

	schemas syncx.Memo[schema.GroupVersion, managedfields.TypeConverter]
	// snapshot, if not nil, answers all reads.
	snapshot *snapshot
}

// Connect reaches the cluster that kubectl would, with its --kubeconfig and --context.
func Connect(ctx context.Context, kubeconfig, contextName string, notifier *message.Notifier) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no management cluster is configured; pass --kubeconfig and --context, or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, _ := loader.Namespace() // the same files were just read
	return New(ctx, config, namespace, notifier)
}

// New reaches the cluster of a config, which it does not change.
func New(ctx context.Context, config *rest.Config, namespace string, notifier *message.Notifier) (_ *Client, err error) {
	config = rest.CopyConfig(config)
	// The server's own priority and fairness limits the rate. Its warnings are mostly about templates' API versions.
	config.QPS, config.UserAgent, config.WarningHandler, config.Timeout = -1, Manager, rest.NoWarnings{}, 2*time.Minute
	c := &Client{Namespace: namespace, Notify: notifier}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.Timeout = 15 * time.Second
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err == nil {
		err = direct.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(klog.NewContext(ctx, logr.Discard())).Error()
	}
	if err == nil {
		c.discovery = memory.NewMemCacheClient(direct)
		err = c.Rediscover()
	}
	if unanswered, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the management cluster at %s: %w; check --kubeconfig and --context", config.Host, unanswered.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("the management cluster at %s refused the kubeconfig's user: %w", config.Host, err)
	}
	return c, nil
}

// Rediscover asks the server anew which kinds it serves.
func (c *Client) Rediscover() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discovery.Invalidate()
	groups, err := restmapper.GetAPIGroupResources(c.discovery)
	if err == nil {
		c.groups, c.mapper = groups, restmapper.NewDiscoveryRESTMapper(groups)
	}
	return err
}

// mapping finds a kind's resource. An empty version is the one that the server prefers.
func (c *Client) mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
}

// Serves reports whether the server has a kind.
func (c *Client) Serves(gvk schema.GroupVersionKind) bool {
	_, err := c.mapping(gvk)
	return err == nil
}

// Kinds returns those that can be listed and deleted.
func (c *Client) Kinds() []schema.GroupKind {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []schema.GroupKind
	for _, group := range c.groups {
		for _, version := range group.Group.Versions {
			for _, resource := range group.VersionedResources[version.Version] {
				kind := schema.GroupKind{Group: group.Group.Name, Kind: resource.Kind}
				if slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") && !slices.Contains(found, kind) {
					found = append(found, kind)
				}
			}
		}
	}
	return found
}

func (c *Client) resource(gvk schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(gvk)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return c.dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// Get returns an object, or nil if the server has neither it nor its kind.
func (c *Client) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
	if c.snapshot != nil {
		return c.snapshot.get(ctx, gvk, namespace, name)
	}
	resource, err := c.resource(gvk, namespace)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	found, err := resource.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return manifest.New(found.Object), nil
}

// Live returns the server's copy of an object, in the same API version, or nil.
func (c *Client) Live(ctx context.Context, object *manifest.Object) (*manifest.Object, error) {
	return c.Get(ctx, object.GroupVersionKind(), object.GetNamespace(), object.GetName())
}

// List returns the objects with some labels, in a namespace or for "" in all.
func (c *Client) List(ctx context.Context, gvk schema.GroupVersionKind, namespace, selector string) ([]*manifest.Object, error) {
	if c.snapshot != nil {
		return c.snapshot.list(ctx, gvk, namespace, selector)
	}
	resource, err := c.resource(gvk, namespace)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	var objects []*manifest.Object
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: 500}); ; {
		page, err := resource.List(ctx, options)
		if err != nil {
			return nil, ignoreAbsent(err)
		}
		for _, item := range page.Items {
			objects = append(objects, manifest.New(item.Object))
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return objects, nil
		}
	}
}

// ListPermitted is List for objects that only add detail, and gives none to a user who may not see them.
func (c *Client) ListPermitted(ctx context.Context, kind schema.GroupKind, namespace, selector string) ([]*manifest.Object, error) {
	objects, err := c.List(ctx, Any(kind), namespace, selector)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return objects, err
}

// Any returns a kind in the version that the server prefers.
func Any(kind schema.GroupKind) schema.GroupVersionKind { return kind.WithVersion("") }

func ignoreAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
