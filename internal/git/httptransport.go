package git

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// transports holds one transport for each set of options, so that the
// repositories of a host share their connections.
type transports struct {
	mu  sync.Mutex
	all map[transportOptions]http.RoundTripper
}

func (t *transports) get(o transportOptions) (http.RoundTripper, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all[o] == nil {
		transport, err := newTransport(o)
		if err != nil {
			return nil, err
		}
		if t.all == nil {
			t.all = map[transportOptions]http.RoundTripper{}
		}
		t.all[o] = transport
	}
	return t.all[o], nil
}

func newTransport(o transportOptions) (_ *http.Transport, err error) {
	t := &http.Transport{
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
		Protocols:           &http.Protocols{},
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: o.skipVerify, MinVersion: o.minTLS},
	}
	t.Protocols.SetHTTP1(true)
	t.Protocols.SetHTTP2(!o.onlyHTTP1)
	if o.proxy != "" {
		proxy, err := parseProxy(o.proxy)
		if err != nil {
			return nil, err
		}
		t.Proxy = http.ProxyURL(proxy)
		t.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return fmt.Errorf("the proxy %s answered %s", proxy.Host, resp.Status)
			}
			return nil
		}
	}
	if o.cert != "" {
		cert, err := tls.LoadX509KeyPair(o.cert, cmp.Or(o.key, o.cert))
		if err != nil {
			return nil, fmt.Errorf("cannot load http.sslCert: %w", err)
		}
		t.TLSClientConfig.Certificates = []tls.Certificate{cert}
	}
	if o.caFile+o.caPath != "" && !o.skipVerify {
		t.TLSClientConfig.RootCAs, err = loadAuthorities(o.caFile, o.caPath)
	}
	return t, err
}

// parseProxy applies curl's defaults: the scheme http, and the port 1080.
func parseProxy(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		// The address may hold a password, so it is not repeated.
		return nil, errors.New("the proxy setting is not an HTTP or SOCKS5 address")
	}
	if u.Port() == "" && u.Scheme != "https" {
		u.Host += ":1080"
	}
	return u, nil
}

// loadAuthorities returns the certificates in file, which replace the system's,
// and those in the folder dir, which add to them. Either may be "".
func loadAuthorities(file, dir string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read http.sslCAInfo: %w", err)
		}
		pool.AppendCertsFromPEM(data)
	} else if system, err := x509.SystemCertPool(); err == nil {
		pool = system
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		pool.AppendCertsFromPEM(data)
	}
	return pool, nil
}
