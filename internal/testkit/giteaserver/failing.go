package giteaserver

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// Failing returns another address for a remote, at which requests for paths
// with the suffix get a 502 until mend is called.
func Failing(t testing.TB, remote, suffix string) (address string, mend func()) {
	t.Helper()
	at, err := url.Parse(remote)
	if err != nil {
		t.Fatal(err)
	}
	var mended atomic.Bool
	pass := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: at.Scheme, Host: at.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, suffix) && !mended.Load() {
			http.Error(w, "down", http.StatusBadGateway)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	at.Host = proxy.Listener.Addr().String()
	return at.String(), func() { mended.Store(true) }
}
