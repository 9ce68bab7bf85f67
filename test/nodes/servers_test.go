//go:build nodes

package nodes

import (
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/util/cert"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// frontName is a name of the front that only the proxy knows.
const frontName = "mirror.test"

// A front serves the rig's registry with TLS.
type front struct {
	// Host is HOST:PORT, and CA a file with the certificates.
	Host, CA string
	// Password, unless it is "", is the one that each request must have.
	Password atomic.Value
}

// listen returns a server, not yet started, at the sandbox's own address.
func (r *rig) listen(handler http.Handler) *httptest.Server {
	host, _, _ := strings.Cut(r.startRegistry(), ":")
	server := &httptest.Server{
		Listener: harness.Must(new(net.ListenConfig).Listen(r.T.Context(), "tcp", host+":0"))(r.T),
		Config:   &http.Server{Handler: handler},
	}
	r.T.Cleanup(server.Close)
	return server
}

func (r *rig) startFront(password string) *front {
	f, registry := new(front), &url.URL{Scheme: "http", Host: r.startRegistry()}
	f.Password.Store(password)
	forward := &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(registry)
		request.SetXForwarded()
	}}
	server := r.listen(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, given, _ := request.BasicAuth(); given != f.Password.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, request)
	}))
	certificates, key, err := cert.GenerateSelfSignedCertKey(registry.Hostname(), nil, []string{frontName})
	harness.Check(r.T, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{harness.Must(tls.X509KeyPair(certificates, key))(r.T)}}
	server.StartTLS()
	f.Host, f.CA = server.Listener.Addr().String(), r.Write("front.crt", string(certificates))
	return f
}

// startProxy returns the address, with a login, of a proxy that leads to a front and nowhere else.
func (r *rig) startProxy(to *front, password string) string {
	login := "user:" + password
	server := r.listen(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		isKnown := request.Header.Get("Proxy-Authorization") == "Basic "+base64.StdEncoding.EncodeToString([]byte(login))
		if !isKnown || request.Host != frontName+":443" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := new(net.Dialer).DialContext(request.Context(), "tcp", to.Host)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		// The client reports a broken connection.
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	server.Start()
	return "http://" + login + "@" + server.Listener.Addr().String()
}
