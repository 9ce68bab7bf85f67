// Package kube talks to a Kubernetes API server, in objects without Go types.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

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
	// Patience, if not 0, is the longest that a request may take.
	Patience time.Duration

	context, server string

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
		return nil, message.WithHint(errors.New("no management cluster is configured"), message.Hint{
			CommandLine: "pass --kubeconfig and --context, or set KUBECONFIG",
			API:         "set Target.Kubeconfig and Target.Context, or KUBECONFIG",
		})
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, _ := loader.Namespace() // the same files were just read
	raw, _ := loader.RawConfig()
	client, err := New(ctx, config, namespace, notifier)
	if err == nil {
		client.context = cmp.Or(contextName, raw.CurrentContext)
	}
	return client, err
}

// Context returns the name of the kubeconfig's context, or "".
func (c *Client) Context() string { return c.context }

// Server returns the API server's address, without a password.
func (c *Client) Server() string { return c.Notify.Redact(c.server) }

// Place names the context and the server, for a plan or a question.
func (c *Client) Place() string {
	if c.context == "" {
		return c.Server()
	}
	return fmt.Sprintf("context %s (%s)", c.context, c.Server())
}

// bounded returns the context for one request.
func (c *Client) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Patience == 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, c.Patience)
}

// New reaches the cluster of a config, which it does not change.
func New(ctx context.Context, config *rest.Config, namespace string, notifier *message.Notifier) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent, config.Timeout = Manager, 2*time.Minute
	// The server's own priority and fairness limits the rate. Its warnings are mostly about templates' API versions.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.Wrap(notifier.Logging)
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	c := &Client{Namespace: namespace, Notify: notifier, dynamic: dynamicClient, server: config.Host}
	config.Timeout = 15 * time.Second
	err = repeat(readAttempts, isServerFault, func() error { return c.discover(ctx, config) })
	if unanswered, ok := errors.AsType[*url.Error](err); ok {
		err = message.Reword(err, fmt.Sprintf("cannot reach the management cluster at %s: %v", config.Host, unanswered.Err))
		return nil, message.WithHint(err, message.Hint{
			CommandLine: "check --kubeconfig and --context",
			API:         "check Target.Kubeconfig and Target.Context, or Target.RESTConfig",
		})
	}
	if isServerFault(err) {
		return nil, fmt.Errorf("the management cluster at %s fails to list its kinds: %w", config.Host, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the management cluster at %s refused the kubeconfig's user: %w", config.Host, err)
	}
	return c, nil
}

// discover learns the server's kinds. It first sends one request without retries, so that a server that is down fails at once.
func (c *Client) discover(ctx context.Context, config *rest.Config) error {
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	quiet := klog.NewContext(ctx, logr.Discard())
	if err := direct.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(quiet).Error(); err != nil {
		return err
	}
	c.discovery = memory.NewMemCacheClient(direct)
	return c.Rediscover()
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

// IsClusterScoped reports whether the objects of a kind have no namespace.
func (c *Client) IsClusterScoped(kind schema.GroupKind) bool {
	mapping, err := c.mapping(Any(kind))
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot
}

// Kinds returns the kinds that can be listed and deleted.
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
