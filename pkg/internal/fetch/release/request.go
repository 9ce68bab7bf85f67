package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
)

// A StatusError is a server's refusal.
type StatusError struct {
	message string
	// Temporary says that the server is busy or has limited the rate.
	Temporary bool
	Status    int
}

func (e *StatusError) Error() string { return e.message }

// token returns the token that is meant for the release's host. A BOM can name any host, so a token
// for the public service goes to another only where the user has named that host, as for the gh and
// glab programs, or where it is this machine.
func (r *Release) token() string {
	isHostIn := func(variable, public string) bool {
		named := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(os.Getenv(variable), "https://"), "http://"), "/")
		return strings.EqualFold(r.site.Host, cmp.Or(named, public))
	}
	switch local := config.IsLoopback(r.site.Host); {
	case r.api.Scheme != "https" && !local, r.tokenRefused.Load():
	case r.isGitLab && (local || isHostIn("GITLAB_HOST", "gitlab.com")):
		return firstEnv("GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN")
	case r.isGitLab:
	case isHostIn("GH_HOST", "") && r.api.Host == r.site.Host:
		return firstEnv("GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN")
	case local || r.api.Host != r.site.Host:
		return firstEnv("GITHUB_TOKEN", "GH_TOKEN")
	}
	return ""
}

// firstEnv returns the value of the first of the variables that is not empty.
func firstEnv(variables ...string) string {
	for _, variable := range variables {
		if value := os.Getenv(variable); value != "" {
			return value
		}
	}
	return ""
}

func (r *Release) isAPI(address *url.URL) bool {
	return address.Scheme == r.api.Scheme && address.Host == r.api.Host
}

func (r *Release) get(ctx context.Context, client *http.Client, address, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "lcm")
	if !r.isGitLab {
		request.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	}
	if token := strings.TrimSpace(r.token()); token != "" && r.isAPI(request.URL) {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	guarded := *client
	guarded.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// net/http would keep the header for a subdomain, or for another port.
		if !r.isAPI(next.URL) {
			next.Header.Del("Authorization")
		}
		if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("redirected from HTTPS to plain HTTP")
		}
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}
	response, err := guarded.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized && request.Header.Get("Authorization") != "" {
		_ = response.Body.Close() // nothing of it is needed
		r.tokenRefused.Store(true)
		if r.Warn != nil {
			r.Warn("%s refuses the token in %s, which may have expired; going on without it", r.site.Host, r.tokenVariable())
		}
		return r.get(ctx, client, address, accept)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, r.refusal(response)
	}
	return response, nil
}

func (r *Release) tokenVariable() string {
	if r.isGitLab {
		return "GITLAB_ACCESS_TOKEN"
	}
	return "GITHUB_TOKEN"
}

func (r *Release) refusal(response *http.Response) error {
	variable, header := r.tokenVariable(), response.Header
	refusal := &StatusError{Status: response.StatusCode}
	rateLimited := header.Get("X-RateLimit-Remaining") == "0" || header.Get("Retry-After") != ""
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && rateLimited:
		until, resetHeader := "", header.Get("X-RateLimit-Reset")
		if resetHeader == "" {
			resetHeader = header.Get("RateLimit-Reset")
		}
		if reset, err := strconv.ParseInt(resetHeader, 10, 64); err == nil {
			until = " until " + time.Unix(reset, 0).UTC().Format(time.RFC3339)
		}
		refusal.Temporary = true
		refusal.message = fmt.Sprintf("the server's rate limit is used up%s; set %s for a higher one", until, variable)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		refusal.message = fmt.Sprintf("the server denied access (%s); check %s", response.Status, variable)
	case status == http.StatusNotFound:
		refusal.message = fmt.Sprintf("not found; check the project and the tag, and set %s if it is private", variable)
	default:
		refusal.Temporary, refusal.message = transport.Busy(status), "the server answered "+response.Status
	}
	return refusal
}

// IsNotFound reports whether the server has nothing at an address.
func IsNotFound(err error) bool {
	refusal, answered := errors.AsType[*StatusError](err)
	return answered && refusal.Status == http.StatusNotFound
}

// IsRateLimit reports whether the server has limited the rate.
func IsRateLimit(err error) bool {
	refusal, answered := errors.AsType[*StatusError](err)
	return answered && refusal.Temporary && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusTooManyRequests)
}
