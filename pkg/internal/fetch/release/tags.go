package release

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// A listed release has the fields of both servers that say whether it is out.
type listed struct {
	Tag        string `json:"tag_name"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
	Upcoming   bool   `json:"upcoming_release"`
}

// maxTagPages keeps a project with a long history from using up the rate limit. The newest releases come first.
const maxTagPages = 3

// Tags returns the tags of the project's published releases.
func (r *Release) Tags(ctx context.Context, client *http.Client) (tags []string, err error) {
	releases, latest := fmt.Sprintf("%s/repos/%s/releases", r.api, r.Project), "/latest"
	if r.isGitLab {
		releases, latest = strings.TrimSuffix(r.gitLabReleases(), "/"), "/permalink/latest"
	}
	address := releases + "?per_page=100"
	for page := 0; page < maxTagPages && address != "" && err == nil; page++ {
		var found []listed
		address, err = getJSON(ctx, r, client, address, &found)
		for _, release := range found {
			if !release.Draft && !release.Prerelease && !release.Upcoming {
				tags = append(tags, release.Tag)
			}
		}
	}
	if IsNotFound(err) {
		// A mirror may serve single releases and no list.
		var marked listed
		_, err = getJSON(ctx, r, client, releases+latest, &marked)
		return []string{marked.Tag}, err
	}
	return tags, err
}
