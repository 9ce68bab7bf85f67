// Package release lists and downloads the files of GitHub and GitLab releases.
package release

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var (
	gitLabPath = regexp.MustCompile(`^/(.+)/-/releases/([^/]+)/?$`)
	// gitHubPath matches a release's page, the address of one of its files, and clusterctl's form of that address.
	gitHubPath = regexp.MustCompile(`^/([^/]+/[^/]+)/releases/(?:tag/(.+?)|(?:download/)?([^/]+)(?:/[^/]+\.ya?ml)?)/?$`)
)

// A Release is one tag of one project.
type Release struct {
	// Tag is "latest" for GitHub's newest release.
	Project, Tag string

	// Warn, if not nil, is told of a token that the server refuses.
	Warn func(format string, args ...any)

	site, api *url.URL
	isGitLab  bool
	// tokenRefused makes later requests go without it.
	tokenRefused atomic.Bool
}

// An Asset is one file of a release.
type Asset struct {
	Name, URL string
	// Size is 0 and Digest is "" where the server does not state them.
	Size   int64
	Digest digest.Digest
	// Revision changes whenever the content does. It is "" where nothing tells.
	Revision string
}

// IsYAML reports whether a file of a release belongs to its bundle. The pins of releases depend on
// this choice, so it can never change.
func IsYAML(name string) bool {
	return !strings.Contains(name, "/") && !fileset.Hidden(name) && (path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
}

// Parse reads the URL of a release's page. Its form, not its host, says whose API to use, so
// GitHub Enterprise and self-managed GitLab work too.
func Parse(address string) (*Release, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	r := &Release{site: &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}}
	if match := gitLabPath.FindStringSubmatch(parsed.EscapedPath()); match != nil {
		r.Project, r.Tag, r.isGitLab, r.api = match[1], match[2], true, r.site.JoinPath("api/v4")
	} else if match := gitHubPath.FindStringSubmatch(parsed.EscapedPath()); match != nil && match[3] != "tag" {
		r.Project, r.Tag, r.api = match[1], match[2]+match[3], r.site.JoinPath("api/v3")
		if strings.EqualFold(parsed.Host, "github.com") {
			r.api = &url.URL{Scheme: "https", Host: "api.github.com"}
		}
	} else {
		return nil, fmt.Errorf("%s is not the address of a release; "+
			"want https://HOST/OWNER/REPO/releases/tag/TAG or https://HOST/GROUP/PROJECT/-/releases/TAG", address)
	}
	r.Tag, err = url.PathUnescape(r.Tag)
	return r, err
}

// Page returns the address of the page of another of the project's releases.
func (r *Release) Page(tag string) string {
	if r.isGitLab {
		return fmt.Sprintf("%s/%s/-/releases/%s", r.site, r.Project, url.PathEscape(tag))
	}
	return fmt.Sprintf("%s/%s/releases/tag/%s", r.site, r.Project, tag)
}

// IsPublicGitHub reports whether an address is one on github.com, which answers 60 anonymous requests an hour.
func IsPublicGitHub(address string) bool {
	return strings.HasPrefix(strings.ToLower(address), "https://github.com/")
}

// ServesByName reports whether the server hands out a file whose name is known, without its API.
func (r *Release) ServesByName() bool { return !r.isGitLab }

// IsAnonymous reports whether requests go without a token.
func (r *Release) IsAnonymous() bool { return r.token() == "" }

// Named returns the asset of a name, which may not exist.
func (r *Release) Named(name string) Asset {
	address := fmt.Sprintf("%s/%s/releases/download/%s/%s", r.site, r.Project, url.PathEscape(r.Tag), url.PathEscape(name))
	return Asset{Name: name, URL: address}
}

// Assets lists the release's YAML files.
func (r *Release) Assets(ctx context.Context, client *http.Client) ([]Asset, error) {
	list := r.gitHubAssets
	if r.isGitLab {
		list = r.gitLabAssets
	}
	assets, err := list(ctx, client)
	if err != nil {
		return nil, err
	}
	var budget fileset.Budget
	assets = slices.DeleteFunc(assets, func(asset Asset) bool { return !IsYAML(asset.Name) })
	addresses := map[string]string{}
	for _, asset := range assets {
		if first, repeated := addresses[asset.Name]; repeated && first != asset.URL {
			return nil, fmt.Errorf("the release has two files named %s; download the right ones to a folder, and use that", asset.Name)
		}
		addresses[asset.Name] = asset.URL
		if _, err := fileset.Clean(asset.Name); err != nil {
			return nil, err
		}
		if err := budget.Spend(asset.Name, asset.Size); err != nil {
			return nil, err
		}
	}
	if len(assets) == 0 {
		return nil, errors.New("the release has no YAML files")
	}
	return assets, nil
}

// Open starts the download of an asset.
func (r *Release) Open(ctx context.Context, client *http.Client, asset Asset) (io.ReadCloser, error) {
	response, err := r.get(ctx, client, asset.URL, "application/octet-stream")
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(response.Body)
	start, _ := body.Peek(512) // a shorter file is judged as it is
	if strings.HasPrefix(http.DetectContentType(start), "text/html") {
		return nil, errors.Join(fmt.Errorf("the server sent a web page, such as one to sign in; if the project is private, set %s",
			r.tokenVariable()), response.Body.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{body, response.Body}, nil
}
