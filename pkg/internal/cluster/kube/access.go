package kube

import (
	"context"
	"fmt"
	"slices"

	authorization "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Access is one verb on one resource.
type Access = authorization.ResourceAttributes

// AccessTo returns the access to an object, whose kind the server need not have yet.
func (c *Client) AccessTo(verb string, object *manifest.Object) Access {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if mapping, err := c.mapping(object.GroupVersionKind()); err == nil {
		resource = mapping.Resource
	}
	return Access{Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: object.GetNamespace()}
}

// Allowed asks the server whether a service account, or for "" the kubeconfig's user, has an access.
func (c *Client) Allowed(ctx context.Context, namespace, account string, access Access) (bool, error) {
	attributes, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&access)
	if err != nil {
		return false, err
	}
	review := manifest.New(map[string]any{"apiVersion": authorization.SchemeGroupVersion.String(), "kind": "SelfSubjectAccessReview"})
	review.Put(attributes, "spec", "resourceAttributes")
	if account != "" {
		review.SetKind("SubjectAccessReview")
		review.Put("system:serviceaccount:"+namespace+":"+account, "spec", "user")
		review.Put([]any{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace}, "spec", "groups")
	}
	answer, err := c.Create(ctx, review, Real)
	if err != nil {
		return false, err
	}
	return manifest.Path{"status", "allowed"}.In(answer.Object) == true, nil
}

// Require reports all the accesses that the kubeconfig's user lacks.
func (c *Client) Require(ctx context.Context, accesses []Access) error {
	var distinct []Access
	for _, access := range accesses {
		if !slices.Contains(distinct, access) {
			distinct = append(distinct, access)
		}
	}
	allowed, err := syncx.Map(Requests, distinct, func(access Access) (bool, error) { return c.Allowed(ctx, "", "", access) })
	if err != nil {
		return err
	}
	var lacking []string
	for i, access := range distinct {
		if !allowed[i] {
			lacking = append(lacking, describeAccess(access))
		}
	}
	if len(lacking) > 0 {
		return fmt.Errorf("forbidden: the kubeconfig's user lacks the permission to %s", message.List(lacking))
	}
	return nil
}

func describeAccess(access Access) string {
	text := access.Verb + " " + schema.GroupResource{Group: access.Group, Resource: access.Resource}.String()
	if access.Namespace != "" {
		text += " in " + access.Namespace
	}
	return text
}
