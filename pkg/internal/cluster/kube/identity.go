package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	authentication "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// WhoAndWhen returns the name by which the server knows the user, and the time by its clock. If the server does
// not say, the name is "" and the time this machine's.
func (c *Client) WhoAndWhen(ctx context.Context) (user string, now time.Time) {
	review := manifest.New(map[string]any{"apiVersion": authentication.SchemeGroupVersion.String(), "kind": "SelfSubjectReview"})
	answer, err := c.Create(ctx, review, Real)
	if err != nil || answer.GetCreationTimestamp().Time.IsZero() {
		return "", time.Now().UTC().Truncate(time.Second)
	}
	return answer.Text("status", "userInfo", "username"), answer.GetCreationTimestamp().UTC()
}

// ConnectWorkload reaches the cluster of a kubeconfig that a Secret holds. It takes only the address and the credentials that the
// text itself has, so whoever may write that Secret can make lcm neither run a program nor read a file.
func (c *Client) ConnectWorkload(ctx context.Context, kubeconfig []byte) (*Client, error) {
	loaded, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("the cluster's kubeconfig is invalid")
	}
	current := loaded.Contexts[loaded.CurrentContext]
	if current == nil || loaded.Clusters[current.Cluster] == nil || loaded.AuthInfos[current.AuthInfo] == nil {
		return nil, fmt.Errorf("the cluster's kubeconfig lacks the context %q", loaded.CurrentContext)
	}
	cluster, user := loaded.Clusters[current.Cluster], loaded.AuthInfos[current.AuthInfo]
	return New(ctx, &rest.Config{Host: cluster.Server, BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
		ServerName: cluster.TLSServerName, CAData: cluster.CertificateAuthorityData,
		CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}}, "", c.Notify)
}
