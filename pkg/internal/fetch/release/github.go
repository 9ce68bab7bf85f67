package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/opencontainers/go-digest"
)

// gitHubPageSize is GitHub's default page size; a list of that many assets may be cut short.
const gitHubPageSize = 30

type gitHubAsset struct {
	ID          int64         `json:"id"`
	Name        string        `json:"name"`
	Size        int64         `json:"size"`
	Digest      digest.Digest `json:"digest"`
	UpdatedAt   string        `json:"updated_at"`
	APIURL      string        `json:"url"`
	DownloadURL string        `json:"browser_download_url"`
}

type gitHubRelease struct {
	AssetsURL string        `json:"assets_url"`
	Assets    []gitHubAsset `json:"assets"`
}

func (r *Release) gitHubAssets(ctx context.Context, client *http.Client) ([]Asset, error) {
	if r.Tag == "latest" {
		return nil, errors.New("a source names one release; replace latest with its tag")
	}
	var found gitHubRelease
	_, err := getJSON(ctx, r, client, fmt.Sprintf("%s/repos/%s/releases/tags/%s", r.api, r.Project, url.PathEscape(r.Tag)), &found)
	// Only the paged list is documented to be whole.
	if err == nil && found.AssetsURL != "" && (len(found.Assets) == 0 || len(found.Assets) >= gitHubPageSize) {
		found.Assets, err = getAll[gitHubAsset](ctx, r, client, found.AssetsURL+"?per_page=100")
	}
	if err != nil {
		return nil, err
	}
	assets := make([]Asset, len(found.Assets))
	for i, asset := range found.Assets {
		// Downloads from the browser's address do not count against the rate limit, but only the API serves a private project.
		assets[i] = Asset{Name: asset.Name, Size: asset.Size, URL: cmp.Or(asset.DownloadURL, asset.APIURL)}
		if r.token() != "" {
			assets[i].URL = cmp.Or(asset.APIURL, asset.DownloadURL)
		}
		if asset.Digest.Validate() == nil {
			assets[i].Digest = asset.Digest
		}
		if asset.UpdatedAt != "" {
			assets[i].Revision = fmt.Sprint(asset.ID, " ", asset.UpdatedAt, " ", asset.Size)
		}
	}
	return assets, nil
}
