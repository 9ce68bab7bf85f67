package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"slices"
	"sync"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

func (f *Fetcher) repository(ref registry.Reference) (*remote.Repository, error) {
	if f.Offline {
		return nil, fmt.Errorf("oci://%s: cannot be reached with --offline", ref)
	}
	return &remote.Repository{Reference: ref, Client: registryClient{f.registry}, PlainHTTP: f.Config.Plain(ref.Registry), SkipReferrersGC: true}, nil
}

// A registryClient reads every way of saying that there is no referrers API as the specification's, after which oras uses tags.
type registryClient struct{ *auth.Client }

func (c registryClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.Client.Do(request)
	unsupported := []int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}
	if err == nil && path.Base(path.Dir(request.URL.Path)) == "referrers" && slices.Contains(unsupported, response.StatusCode) {
		err = response.Body.Close()
		response.StatusCode, response.Body = http.StatusNotFound, http.NoBody
	}
	return response, err
}

// dockerCredentials asks Docker's config, and so each credential helper, once for each host.
// Public images must stay readable with a broken Docker setup, so its faults are warnings.
func dockerCredentials(notifier *message.Notifier) auth.CredentialFunc {
	store := sync.OnceValues(func() (*credentials.DynamicStore, error) {
		return credentials.NewStoreFromDocker(credentials.StoreOptions{})
	})
	var byHost syncx.Memo[string, auth.Credential]
	return func(ctx context.Context, host string) (auth.Credential, error) {
		return byHost.Get(host, func() (auth.Credential, error) {
			credential := auth.EmptyCredential
			docker, err := store()
			if err == nil {
				credential, err = credentials.Credential(docker)(ctx, host)
			}
			if err != nil {
				notifier.Warnf("no Docker credentials for %s (%s); going on without", host, credentialFault(err))
				return auth.EmptyCredential, nil
			}
			notifier.Hide(credential.Password)
			return credential, nil
		})
	}
}

// credentialFault words an error of the credential store, whose own text may quote the stored secret.
func credentialFault(err error) string {
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		return "the credential helper " + missing.Name + " is not installed"
	}
	if unreadable, ok := errors.AsType[*os.PathError](err); ok {
		return unreadable.Error()
	}
	return "Docker's config.json is empty or malformed, or its credential helper failed"
}

// Unavailable reports whether content is missing only because it is not cached or its server is out of service.
func Unavailable(err error) bool { return errors.Is(err, ErrNotCached) || isUnavailable(err) }

// isUnavailable reports whether a server is out of service, so that cached content may stand in.
func isUnavailable(err error) bool {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return transport.Busy(response.StatusCode)
	}
	if refusal, ok := errors.AsType[*release.StatusError](err); ok {
		return refusal.Temporary
	}
	return transport.Unreachable(err)
}

// explainRegistry adds the next step to a registry's error.
func explainRegistry(ref registry.Reference, err error) error {
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errdef.ErrNotFound):
		return fmt.Errorf("oci://%s: %w in the registry; check the repository, tag and digest", ref, errdef.ErrNotFound)
	case errors.Is(err, auth.ErrBasicCredentialNotFound),
		answered && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden):
		return fmt.Errorf("oci://%s: unauthorized: the registry denied access; run `docker login %s`", ref, ref.Registry)
	case untrusted:
		return fmt.Errorf("oci://%s: %w; give the host a caFile in config.yaml", ref, err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("oci://%s: %w; give the host plainHTTP: true in config.yaml", ref, err)
	case answered && response.StatusCode == http.StatusBadRequest && response.URL.Scheme == "http":
		return fmt.Errorf("oci://%s: %w; if the registry speaks TLS, give the host a caFile in config.yaml", ref, err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("oci://%s: the transfer stalled: %w; stallTimeout in config.yaml sets the limit", ref, err)
	}
	return fmt.Errorf("oci://%s: %w", ref, err)
}
