package fetch

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// updatePinHint is the next step for content that is not what its pin says.
var updatePinHint = message.Hint{
	CommandLine: "if the change is expected, run `lcm bom lock --update`",
	API:         "if the change is expected, call LockBOM with Update",
}

// offlineHint is the next step after a request that an offline Fetcher may not make.
var offlineHint = message.Hint{CommandLine: "leave out --offline", API: "leave Options.Offline false"}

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
		return message.NotFound(fmt.Errorf("oci://%s: %w in the registry; check the repository, tag and digest", ref, errdef.ErrNotFound))
	case answered && response.StatusCode == http.StatusNotFound:
		return message.NotFound(fmt.Errorf("oci://%s: %w", ref, err))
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
