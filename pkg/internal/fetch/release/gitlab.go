package release

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// gitLabPageSize is GitLab's default page size; a list of that many links may be cut short.
const gitLabPageSize = 20

type gitLabLink struct {
	Name      string `json:"name"`
	URL       string `json:"url"`
	DirectURL string `json:"direct_asset_url"`
}

func (r *Release) gitLabReleases() string {
	return fmt.Sprintf("%s/projects/%s/releases/", r.api, url.PathEscape(r.Project))
}

func (r *Release) gitLabAssets(ctx context.Context, client *http.Client) ([]Asset, error) {
	var found struct {
		Assets struct {
			Links []gitLabLink `json:"links"`
		} `json:"assets"`
	}
	address := r.gitLabReleases() + url.PathEscape(r.Tag)
	_, err := getJSON(ctx, r, client, address, &found)
	links := found.Assets.Links
	// Only the paged list is documented to be whole.
	if err == nil && len(links) >= gitLabPageSize {
		links, err = getAll[gitLabLink](ctx, r, client, address+"/assets/links?per_page=100")
	}
	assets := make([]Asset, len(links))
	for i, link := range links {
		// The direct address is a page that redirects, and takes no token.
		assets[i] = Asset{Name: link.Name, URL: r.throughAPI(cmp.Or(link.URL, link.DirectURL))}
		// A link's name is free text, such as "Components".
		if !IsYAML(link.Name) {
			file, _, _ := strings.Cut(cmp.Or(link.DirectURL, link.URL), "?")
			assets[i].Name = path.Base(file)
		}
	}
	return assets, err
}

var (
	uploadPath   = regexp.MustCompile(`^/(?:-/project/(\d+)|(.+?))(?:/-)?/uploads/([0-9a-f]+/[^/]+)$`)
	artifactPath = regexp.MustCompile(`^/(.+)/-/jobs/(\d+)/artifacts/(?:raw|file)/(.+)$`)
)

// throughAPI returns the address at which a token opens an upload or a job's artifact. Their own addresses take only a browser's session.
func (r *Release) throughAPI(link string) string {
	address, err := r.site.Parse(link)
	if err != nil || r.IsAnonymous() || !r.isAPI(address) || strings.HasPrefix(address.Path, "/api/") {
		return link
	}
	if match := uploadPath.FindStringSubmatch(address.EscapedPath()); match != nil {
		return fmt.Sprintf("%s/projects/%s/uploads/%s", r.api, url.PathEscape(match[1]+match[2]), match[3])
	}
	if match := artifactPath.FindStringSubmatch(address.EscapedPath()); match != nil {
		return fmt.Sprintf("%s/projects/%s/jobs/%s/artifacts/%s", r.api, url.PathEscape(match[1]), match[2], match[3])
	}
	return link
}
