package release

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func TestParse(t *testing.T) {
	t.Parallel()
	const site, enterprise, refused = "https://acme.example", "https://acme.example/api/v3", "is not the address of a release"
	for name, test := range map[string]struct{ address, project, tag, api, wantErr string }{
		"GitHub":             {"https://github.com/a/b/releases/tag/v1", "a/b", "v1", "https://api.github.com", ""},
		"a tag with a slash": {site + "/a/b/releases/tag/sub/v1/", "a/b", "sub/v1", enterprise, ""},
		"a file's address":   {site + "/a/b/releases/download/v1/c.yaml", "a/b", "v1", enterprise, ""},
		"clusterctl's form":  {site + "/a/b/releases/latest/c.yaml", "a/b", "latest", enterprise, ""},
		"GitLab":             {site + "/a/b/c/-/releases/v1%2Bx", "a/b/c", "v1+x", site + "/api/v4", ""},
		"no tag":             {address: site + "/a/b/releases/tag/", wantErr: refused},
		"a project's page":   {address: site + "/a/b", wantErr: refused},
		"a bad escape":       {address: site + "/a/b/releases/tag/%zz", wantErr: "invalid URL escape"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := Parse(test.address)
			if !failed(t, err, test.wantErr) && (got.Project != test.project || got.Tag != test.tag || got.api.String() != test.api) {
				t.Errorf("got %s %s at %s, want %s %s at %s", got.Project, got.Tag, got.api, test.project, test.tag, test.api)
			}
		})
	}
}

// TestToken sets the environment, and so cannot run in parallel. It makes no request.
func TestToken(t *testing.T) {
	const gitHub, gitLab = "/a/b/releases/tag/v1", "/a/b/-/releases/v1"
	for name, test := range map[string]struct{ address, host, unset, want string }{
		"GitHub":                   {address: "https://github.com" + gitHub, want: "GITHUB_TOKEN"},
		"GitHub's second variable": {address: "https://github.com" + gitHub, unset: "GITHUB_TOKEN", want: "GH_TOKEN"},
		"GitLab":                   {address: "https://gitlab.com" + gitLab, want: "GITLAB_ACCESS_TOKEN"},
		"an unnamed GitHub":        {address: "https://acme.example" + gitHub},
		"an unnamed GitLab":        {address: "https://acme.example" + gitLab},
		"a named GitHub":           {address: "https://acme.example" + gitHub, host: "acme.example", want: "GH_ENTERPRISE_TOKEN"},
		"a named GitLab":           {address: "https://acme.example" + gitLab, host: "https://acme.example/", want: "GITLAB_ACCESS_TOKEN"},
		"another GitLab is named":  {address: "https://gitlab.com" + gitLab, host: "acme.example"},
		"plain HTTP":               {address: "http://acme.example" + gitHub, host: "acme.example"},
		"plain HTTP on loopback":   {address: "http://127.0.0.1" + gitHub, want: "GITHUB_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN"} {
				t.Setenv(variable, variable)
			}
			if test.unset != "" {
				t.Setenv(test.unset, "")
			}
			t.Setenv("GH_HOST", test.host)
			t.Setenv("GITLAB_HOST", test.host)
			found, err := Parse(test.address)
			if err != nil {
				t.Fatal(err)
			}
			if got := found.token(); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAssets(t *testing.T) {
	t.Parallel()
	const gitHub, gitLab = "/a/b/releases/tag/v1", "/a/b/-/releases/v1"
	for name, test := range map[string]struct {
		page, body string
		want       []string
		wantErr    string
	}{
		"only visible YAML": {
			page: gitHub, body: `{"assets": [{"name": "a.yaml"}, {"name": "b.yml"}, {"name": "c.zip"}, {"name": ".d.yaml"}]}`,
			want: []string{"a.yaml", "b.yml"},
		},
		"a GitLab link with a free name": {
			page: gitLab, body: `{"assets": {"links": [{"name": "Components", "url": "SERVER/c.yaml?inline=false"}]}}`,
			want: []string{"c.yaml"},
		},
		"two files of one name": {
			page: gitLab, body: `{"assets": {"links": [{"url": "SERVER/1/c.yaml"}, {"url": "SERVER/2/c.yaml"}]}}`,
			wantErr: "two files named c.yaml",
		},
		"a paged list": {page: gitHub, body: `{"assets_url": "SERVER/first"}`, want: []string{"1.yaml", "2.yaml"}},
		"a large file": {page: gitHub, body: `{"assets": [{"name": "a.yaml", "size": 67108865}]}`, wantErr: "a.yaml is larger"},
		"no YAML":      {page: gitHub, body: `{"assets": [{"name": "c.zip"}]}`, wantErr: "has no YAML files"},
		"not JSON":     {page: gitHub, body: "<html>", wantErr: "answer is not a release"},
		"latest":       {page: "/a/b/releases/latest", wantErr: "replace latest with its tag"},
		"another tag":  {page: "/a/b/releases/tag/v2", wantErr: "not found; check the project and the tag"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body := ""
				switch r.URL.EscapedPath() {
				case "/api/v3/repos/a/b/releases/tags/v1", "/api/v4/projects/a%2Fb/releases/v1":
					body = strings.ReplaceAll(test.body, "SERVER", "http://"+r.Host)
				case "/first":
					w.Header().Set("Link", `</second>; rel="next"`)
					body = `[{"name": "1.yaml"}]`
				case "/second":
					body = `[{"name": "2.yaml"}]`
				default:
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.WriteString(w, body) // the client reports a failed write
			}))
			defer server.Close()
			found, err := Parse(server.URL + test.page)
			if err != nil {
				t.Fatal(err)
			}
			assets, err := found.Assets(t.Context(), server.Client())
			var got []string
			for _, asset := range assets {
				got = append(got, asset.Name)
			}
			if !failed(t, err, test.wantErr) && !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestRefusal(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		isGitLab  bool
		status    int
		header    http.Header
		want      string
		temporary bool
	}{
		"GitHub's rate limit": {
			status: 403, header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"60"}},
			want: "used up until 1970-01-01T00:01:00Z; set GITHUB_TOKEN", temporary: true,
		},
		"GitLab's rate limit": {
			isGitLab: true, status: 429, header: http.Header{"Ratelimit-Reset": {"60"}},
			want: "used up until 1970-01-01T00:01:00Z; set GITLAB_ACCESS_TOKEN", temporary: true,
		},
		"retry later":     {status: 403, header: http.Header{"Retry-After": {"1"}}, want: "used up; set", temporary: true},
		"forbidden":       {status: 403, want: "denied access (Forbidden); check GITHUB_TOKEN"},
		"busy":            {status: 502, want: "the server answered Bad Gateway", temporary: true},
		"not implemented": {status: 501, want: "the server answered Not Implemented"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			response := &http.Response{StatusCode: test.status, Status: http.StatusText(test.status), Header: test.header}
			err := (&Release{isGitLab: test.isGitLab}).refusal(response)
			failed(t, err, test.want)
			if got, ok := errors.AsType[*StatusError](err); !ok || got.Temporary != test.temporary {
				t.Errorf("got %#v, want Temporary %t", err, test.temporary)
			}
		})
	}
}
