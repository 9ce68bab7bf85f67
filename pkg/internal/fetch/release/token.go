package release

import (
	"cmp"
	"os"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
)

// token returns the token that is meant for the release's host. A BOM can name any host, so a token
// for the public service goes to another only where the user has named that host, as for the gh and
// glab programs, or where it is this machine.
func (r *Release) token() string {
	isHostIn := func(variable, public string) bool {
		named := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(os.Getenv(variable), "https://"), "http://"), "/")
		return strings.EqualFold(r.site.Host, cmp.Or(named, public))
	}
	local := config.IsLoopback(r.site.Host)
	// Only github.com has its API on a host of its own.
	isPublicGitHub := r.api.Host != r.site.Host
	switch {
	case r.api.Scheme != "https" && !local, r.tokenRefused.Load():
		return ""
	case r.isGitLab && (local || isHostIn("GITLAB_HOST", "gitlab.com")):
		return firstEnv("GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN")
	case r.isGitLab:
		return ""
	case isHostIn("GH_HOST", "") && !isPublicGitHub:
		return firstEnv("GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN")
	case local || isPublicGitHub:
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

func (r *Release) tokenVariable() string {
	if r.isGitLab {
		return "GITLAB_ACCESS_TOKEN"
	}
	return "GITHUB_TOKEN"
}
