//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The story of waits that something disturbs.

// failOnce starts a proxy of the API server in which fault answers the first request whose path has a text.
// It returns the flag that sends lcm there, and whether such a request has come.
func (s *story) failOnce(path string, fault http.HandlerFunc) (flag string, failed *atomic.Bool) {
	proxy := httputil.NewSingleHostReverseProxy(harness.Must(url.Parse(s.m.config.Host))(s.t))
	proxy.Transport = harness.Must(rest.TransportFor(s.m.config))(s.t)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	failed = new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, path) && failed.CompareAndSwap(false, true) {
			fault(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	return "--kubeconfig=" + s.Write("faulty.kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: a,
  contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`, server.URL)), failed
}

func (s *story) disturbWaits() {
	s.create()
	requests := map[string]string{"discovery": "/api", "cluster": "/clusters", "machines": "/machines"}
	for name, path := range requests {
		s.part("500 on "+name, func(s *story) {
			proxy, failed := s.failOnce(path, func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, "the leader changed", http.StatusInternalServerError)
			})
			s.LCM(s.on("wait", proxy)...)
			if !failed.Load() {
				s.t.Errorf("lcm asked for no path with %s", path)
			}
		})
	}

	upgrade := s.launch(nil, s.on("upgrade", "--set", "WORKER_IMAGE=10h", "--wait")...)
	upgrade.await("Waiting for MachineDeployment")
	// The rollout cannot end, so these waits fail even if lcm gives the request up and asks again.
	for name, path := range requests {
		s.part("no answer on "+name, func(s *story) {
			// On a busy machine the timeout may come before the request.
			hung, _ := s.failOnce(path, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			s.wantExit(1, s.launch(nil, "cluster", "wait", "demo", "-n", s.namespace, "--timeout", "10s", hung).result(90*time.Second))
		})
	}

	s.LCM(s.on("upgrade", "--unset", "WORKER_IMAGE")...)
	s.wantExit(1, upgrade.result(runPatience))
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}
