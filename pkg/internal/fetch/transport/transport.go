// Package transport builds the HTTP clients through which lcm reaches registries and release servers.
package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// connectionsPerHost bounds parallel pulls from one server.
const connectionsPerHost = 48

// New returns Hosts that follow the user's settings.
func New(settings *config.Config) *Hosts {
	return &Hosts{settings: settings, transports: map[config.TLS]*http.Transport{}}
}

// Client returns a client that honours the proxy variables and each host's CA file, gives up on a
// stalled transfer, and backs off when a server is busy.
func (h *Hosts) Client() *http.Client {
	return &http.Client{Transport: &retry.Transport{Base: h, Policy: func() retry.Policy { return backoff }}}
}

// Close drops idle connections.
func (h *Hosts) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, transport := range h.transports {
		transport.CloseIdleConnections()
	}
}

// Hosts keeps one transport for each way to check certificates, so that a CA is trusted only for its own host.
type Hosts struct {
	settings   *config.Config
	mu         sync.Mutex
	transports map[config.TLS]*http.Transport
}

// RoundTrip sends a request with the settings of its host.
func (h *Hosts) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := h.transport(h.settings.TLS(request.URL.Host))
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func (h *Hosts) transport(trust config.TLS) (*http.Transport, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if transport, ok := h.transports[trust]; ok {
		return transport, nil
	}
	stall := h.settings.StallTimeout
	dialer := net.Dialer{Timeout: min(stall, 10*time.Second)}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &stallConn{Conn: conn, limit: stall}, nil
		},
		ForceAttemptHTTP2:   true,
		MaxConnsPerHost:     connectionsPerHost,
		MaxIdleConnsPerHost: connectionsPerHost,
		IdleConnTimeout:     stall / 2,
	}
	if trust != (config.TLS{}) {
		roots, err := authorities(trust)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, InsecureSkipVerify: trust.SkipVerify}
	}
	h.transports[trust] = transport
	return transport, nil
}

func authorities(trust config.TLS) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(trust.CA))
	file := trust.CAFile
	if file == "" {
		return roots, nil
	}
	data, err := os.ReadFile(file)
	if err == nil {
		data, err = fileset.DecodeSource(file, data)
	}
	if err != nil {
		return nil, fmt.Errorf("caFile: %w", err)
	}
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("caFile %s holds no PEM certificate", file)
	}
	return roots, nil
}

// A stallConn fails once no byte has moved, in either direction, for its limit. A slow transfer
// may take as long as it needs.
type stallConn struct {
	net.Conn
	limit time.Duration
}

func (c *stallConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *stallConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
