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
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// connectionsPerHost bounds parallel pulls from one server.
const connectionsPerHost = 48

// A Pool keeps one transport for each way to check certificates, so that a CA is trusted only for its own host.
type Pool struct {
	stall      time.Duration
	mu         sync.Mutex
	transports map[config.TLS]*http.Transport
}

// NewPool returns a Pool whose transfers end once no byte has moved for the time stall.
func NewPool(stall time.Duration) *Pool {
	return &Pool{stall: stall, transports: map[config.TLS]*http.Transport{}}
}

// Client returns a client that honours the proxy variables and each host's CA file, gives up on a
// stalled transfer, and backs off when a server is busy.
func (p *Pool) Client(settings *config.Config, notifier *message.Notifier) *http.Client {
	each := notifier.Logging(byHost{p, settings})
	return &http.Client{Transport: &retry.Transport{Base: each, Policy: func() retry.Policy { return backoff }}}
}

// byHost sends each request with the settings of its host.
type byHost struct {
	pool     *Pool
	settings *config.Config
}

func (b byHost) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := b.pool.transport(b.settings.TLS(request.URL.Host))
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

// Close drops idle connections.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, transport := range p.transports {
		transport.CloseIdleConnections()
	}
}

func (p *Pool) transport(trust config.TLS) (*http.Transport, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if transport, ok := p.transports[trust]; ok {
		return transport, nil
	}
	stall := p.stall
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
	p.transports[trust] = transport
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
