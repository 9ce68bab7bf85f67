package fetch

import (
	"fmt"
	"net/http"
	"path"
	"slices"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func (f *Fetcher) repository(ref registry.Reference) (*remote.Repository, error) {
	if f.Offline {
		return nil, message.WithHint(fmt.Errorf("oci://%s: cannot be reached offline", ref), offlineHint)
	}
	return &remote.Repository{
		Reference:       ref,
		Client:          registryClient{f.registry},
		PlainHTTP:       f.Config.Plain(ref.Registry),
		SkipReferrersGC: true,
	}, nil
}

// A registryClient turns each status by which registries say that they lack the referrers API into the
// specification's 404, on which oras falls back to tags.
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
