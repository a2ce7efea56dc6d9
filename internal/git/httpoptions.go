package git

import (
	"cmp"
	"crypto/tls"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// httpOptions are git's http.* settings and their environment variables, for one URL.
type httpOptions struct {
	transport        transportOptions
	userAgent        string
	header           http.Header // from http.extraHeader
	followsRedirects bool
	supported        bool     // no setting applies that only git would honour
	binding          []string // those of such settings that the built-in client may not ignore
}

// transportOptions are the options that a connection depends on.
type transportOptions struct {
	proxy          string
	caFile, caPath string
	cert, key      string
	minTLS         uint16
	skipVerify     bool
	onlyHTTP1      bool
}

// harmlessKeys are the http.* keys that tune git's own client, and change
// neither where a request goes nor whom it trusts.
var harmlessKeys = []string{
	"postbuffer", "maxrequests", "minsessions", "lowspeedlimit", "lowspeedtime", "noepsv", "ssltry",
	"keepaliveidle", "keepaliveinterval", "keepalivecount", "maxretries", "maxretrytime", "retryafter",
	"proactiveauth", "schannelcheckrevoke", "receivepack", "uploadpack", "getanyfile",
}

// loginKeys are the http.* keys that give git more ways to log in. A request
// without them may be refused, but gives nothing away.
var loginKeys = []string{"cookiefile", "savecookies", "emptyauth", "delegation"}

// newHTTPOptions reads the settings that apply to u.
func newHTTPOptions(applied settings, u *url.URL) httpOptions {
	o := httpOptions{header: http.Header{}}
	values := map[string]string{}
	for _, c := range applied {
		if c.key != "extraheader" {
			values[c.key] = c.value
		} else if name, value, ok := strings.Cut(c.value, ":"); ok {
			o.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		} else if c.value == "" {
			clear(o.header)
		}
	}
	for key, variable := range map[string]string{
		"sslcainfo": "GIT_SSL_CAINFO", "sslcapath": "GIT_SSL_CAPATH", "sslcert": "GIT_SSL_CERT", "sslkey": "GIT_SSL_KEY",
		"sslversion": "GIT_SSL_VERSION", "sslcipherlist": "GIT_SSL_CIPHER_LIST", "useragent": "GIT_HTTP_USER_AGENT",
	} {
		if value := os.Getenv(variable); value != "" {
			values[key] = value
		}
	}
	// take marks a key as honoured, by removing it.
	take := func(key, fallback string) string {
		value, ok := values[key]
		if delete(values, key); !ok {
			return fallback
		}
		return value
	}

	// Some hosts serve git only to what calls itself git.
	o.userAgent = take("useragent", "git/2.0 (skillpm)")
	t := &o.transport
	t.onlyHTTP1 = take("version", "") == "HTTP/1.1"
	if t.proxy = take("proxy", proxyFromEnvironment(u)); bypassesProxy(u.Hostname()) {
		t.proxy = ""
	}
	o.followsRedirects = isTrue(take("followredirects", "initial"))
	o.supported = o.followsRedirects
	if !o.followsRedirects {
		o.binding = []string{"http.followredirects"}
	}
	if u.Scheme == "https" {
		_, noVerify := os.LookupEnv("GIT_SSL_NO_VERIFY")
		t.skipVerify = !isTrue(take("sslverify", "true")) || noVerify
		t.caFile, t.caPath = expandHome(take("sslcainfo", "")), expandHome(take("sslcapath", ""))
		t.cert, t.key = expandHome(take("sslcert", "")), expandHome(take("sslkey", ""))
		// Git for Windows names a bundle even where it uses the system's certificates.
		if backend, useFile := take("sslbackend", ""), take("schannelusesslcainfo", ""); backend == "schannel" && !isTrue(useFile) {
			t.caFile = ""
		}
		if take("sslversion", "") == "tlsv1.3" {
			t.minTLS = tls.VersionTLS13
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		onlyTLS := strings.HasPrefix(key, "ssl") || strings.HasPrefix(key, "schannel")
		if slices.Contains(harmlessKeys, key) || onlyTLS && u.Scheme == "http" {
			continue
		}
		o.supported = false
		// The built-in client sends a proxy's password as a basic login, which another method is meant to avoid.
		basicIsFine := key == "proxyauthmethod" && (t.proxy == "" || values[key] == "basic" || values[key] == "anyauth")
		if !slices.Contains(loginKeys, key) && !basicIsFine {
			o.binding = append(o.binding, "http."+key)
		}
	}
	return o
}

// proxyFromEnvironment returns the proxy that the usual variables name for u.
// As in net/http, they do not apply to this machine.
func proxyFromEnvironment(u *url.URL) string {
	if address, _ := netip.ParseAddr(u.Hostname()); address.IsLoopback() || u.Hostname() == "localhost" {
		return ""
	}
	proxy := cmp.Or(os.Getenv("http_proxy"), os.Getenv("HTTP_PROXY"))
	if u.Scheme == "https" {
		proxy = cmp.Or(os.Getenv("https_proxy"), os.Getenv("HTTPS_PROXY"))
	}
	return cmp.Or(proxy, os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
}

// bypassesProxy reports whether NO_PROXY lists host, its domain or its network.
// As in git, that also switches off http.proxy.
func bypassesProxy(host string) bool {
	list := strings.ToLower(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")))
	address, _ := netip.ParseAddr(host)
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(list, ",", " ")), func(entry string) bool {
		if network, err := netip.ParsePrefix(entry); err == nil {
			return network.Contains(address)
		}
		return entry == "*" || strings.HasSuffix("."+strings.ToLower(host), "."+strings.Trim(entry, ".[]"))
	})
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(homeDir(), rest)
	}
	return path
}

// homeDir prefers $HOME on Windows too, as git does.
func homeDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("HOME"), home)
}
