package release

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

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
	// A page of GitLab's lists holds 20, and only the paged list is documented to be whole.
	if err == nil && len(links) >= 20 {
		links, err = getAll[gitLabLink](ctx, r, client, address+"/assets/links?per_page=100")
	}
	assets := make([]Asset, len(links))
	for i, link := range links {
		// The direct address is a page that redirects, and takes no token.
		assets[i] = Asset{Name: link.Name, URL: cmp.Or(link.URL, link.DirectURL)}
		// A link's name is free text, such as "Components".
		if !IsYAML(link.Name) {
			file, _, _ := strings.Cut(cmp.Or(link.DirectURL, link.URL), "?")
			assets[i].Name = path.Base(file)
		}
	}
	return assets, err
}
