package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
)

// A ReleaseServer answers as the APIs of GitHub Enterprise and GitLab are documented to, with lists
// in pages and with downloads on a second host.
type ReleaseServer struct {
	*httptest.Server

	mu sync.Mutex
	// releases maps OWNER/REPO/TAG to files.
	releases map[string]map[string]string
	token    string
	limited  bool
	// requests counts all, and apiRequests those that GitHub counts against its limit.
	requests, apiRequests int
}

// ExpiredToken is one that the server refuses.
const ExpiredToken = "expired-token"

// StartReleaseServer starts a server that ends with the test. With a token, its projects are private.
func StartReleaseServer(t testing.TB, token string) *ReleaseServer {
	s := &ReleaseServer{releases: map[string]map[string]string{}, token: token}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect to another host")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		fmt.Fprint(w, s.releases[r.FormValue("release")][r.FormValue("name")])
	}))
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v3/repos/{owner}/{repo}/releases/tags/{tag}", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("owner") + "/" + r.PathValue("repo") + "/" + r.PathValue("tag")
		s.answer(w, key, func(assets []map[string]any) any {
			return map[string]any{"assets": assets[:min(len(assets), 30)], "assets_url": s.URL + "/assets/" + key}
		})
	})
	mux.HandleFunc("/api/v3/repos/{owner}/{repo}/releases", func(w http.ResponseWriter, r *http.Request) {
		listed := []map[string]any{}
		for key := range s.releases {
			if tag, ok := strings.CutPrefix(key, r.PathValue("owner")+"/"+r.PathValue("repo")+"/"); ok {
				listed = append(listed, map[string]any{"tag_name": tag, "prerelease": strings.Contains(tag, "-")})
			}
		}
		_ = json.NewEncoder(w).Encode(listed) // the client reports a broken answer
	})
	mux.HandleFunc("/api/v4/projects/{project}/releases/{tag}", func(w http.ResponseWriter, r *http.Request) {
		s.answer(w, r.PathValue("project")+"/"+r.PathValue("tag"), func(assets []map[string]any) any {
			return map[string]any{"assets": map[string]any{"links": assets[:min(len(assets), 20)]}}
		})
	})
	page := func(w http.ResponseWriter, r *http.Request) {
		s.answer(w, cmp.Or(r.PathValue("key"), r.PathValue("project")+"/"+r.PathValue("tag")), func(assets []map[string]any) any {
			from, _ := strconv.Atoi(r.FormValue("from"))
			if from+25 < len(assets) {
				w.Header().Set("Link", fmt.Sprintf(`<%s%s?from=%d>; rel="next"`, s.URL, r.URL.EscapedPath(), from+25))
			}
			return assets[from:min(from+25, len(assets))]
		})
	}
	mux.HandleFunc("/assets/{key...}", page)
	mux.HandleFunc("/api/v4/projects/{project}/releases/{tag}/assets/links", page)
	mux.HandleFunc("/download", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, storage.URL+"?"+r.URL.RawQuery, http.StatusFound)
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		project, file, byName := strings.Cut(r.URL.Path[1:], "/releases/download/")
		key, name := project+"/"+path.Dir(file), path.Base(file)
		_, exists := s.releases[key][name]
		if !byName && r.URL.Path != "/download" {
			s.apiRequests++
		}
		switch s.requests++; {
		case byName && exists && s.token == "":
			http.Redirect(w, r, storage.URL+"?"+url.Values{"release": {key}, "name": {name}}.Encode(), http.StatusFound)
		case byName:
			http.NotFound(w, r)
		case r.Header.Get("Authorization") == "Bearer "+ExpiredToken:
			w.WriteHeader(http.StatusUnauthorized)
		case s.limited:
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", "2000000000")
			w.WriteHeader(http.StatusForbidden)
		case s.token != "" && r.Header.Get("Authorization") != "Bearer "+s.token:
			http.NotFound(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	t.Cleanup(storage.Close)
	return s
}

func (s *ReleaseServer) answer(w http.ResponseWriter, key string, body func(assets []map[string]any) any) {
	var assets []map[string]any
	for i, name := range slices.Sorted(maps.Keys(s.releases[key])) {
		address := s.URL + "/download?" + url.Values{"release": {key}, "name": {name}}.Encode()
		content := s.releases[key][name]
		assets = append(assets, map[string]any{"id": i, "name": name, "size": len(content), "url": address, "browser_download_url": address,
			"updated_at": digest.FromString(content).Encoded()})
	}
	if assets == nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(body(assets)) // the client reports a broken answer
}

// Publish adds files to the release OWNER/REPO/TAG.
func (s *ReleaseServer) Publish(key string, files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.releases[key] == nil {
		s.releases[key] = map[string]string{}
	}
	maps.Copy(s.releases[key], files)
}

// Limit makes the server say that the rate limit is used up, and returns the number of requests so far.
func (s *ReleaseServer) Limit(limited bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limited = limited
	return s.requests
}

// APIRequests returns the number of requests to the API since the last call.
func (s *ReleaseServer) APIRequests() (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, s.apiRequests = s.apiRequests, 0
	return count
}

// Mirror returns a config.yaml that sends github.com to this server.
func (s *ReleaseServer) Mirror() string {
	return fmt.Sprintf("mirrors:\n- {from: 'https://github.com/', to: '%s/'}\n", s.URL)
}
