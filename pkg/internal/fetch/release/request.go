package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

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

// getJSON reads an answer of the API, and returns the address of its next page, or "".
func getJSON[T any](ctx context.Context, r *Release, client *http.Client, address string, target *T) (next string, err error) {
	accept := "application/vnd.github+json"
	if r.isGitLab {
		accept = "application/json"
	}
	response, err := r.get(ctx, client, address, accept)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(io.LimitReader(response.Body, fileset.MaxFileSize)).Decode(target); err != nil {
		return "", fmt.Errorf("the server's answer is not a release: %w", err)
	}
	if match := nextLink.FindStringSubmatch(strings.Join(response.Header.Values("Link"), ",")); match != nil {
		if link, err := response.Request.URL.Parse(match[1]); err == nil {
			next = link.String()
		}
	}
	return next, nil
}

// getAll reads every page of a list.
func getAll[T any](ctx context.Context, r *Release, client *http.Client, address string) ([]T, error) {
	var all []T
	for address != "" && len(all) <= fileset.MaxFiles {
		var page []T
		var err error
		address, err = getJSON(ctx, r, client, address, &page)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
	return all, nil
}
