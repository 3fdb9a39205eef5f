// Package temporalserver runs a real Temporal development server on loopback for one test.
package temporalserver

import (
	"log/slog"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"aes/internal/testkit"
)

const startTimeout = 2 * time.Minute

// Server is a running Temporal with the namespace "default".
type Server struct {
	Address string
	Client  client.Client
}

// Start starts a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s, port := &Server{Address: listener.Addr().String()}, listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close()

	var said strings.Builder
	cmd := exec.Command(testkit.Tool(t, "conda/bin/temporal"), "server", "start-dev", "--headless",
		"--ip", "127.0.0.1", "--port", strconv.Itoa(port), "--log-level", "error")
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = []string{"HOME=" + t.TempDir()}, &said, &said, Tied()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("temporal's log:\n%s", said.String())
		}
	})
	options := client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(100 * time.Millisecond) {
		if s.Client, err = client.DialContext(t.Context(), options); err == nil {
			t.Cleanup(s.Client.Close)
			return s
		}
		if time.Now().After(deadline) {
			t.Fatalf("temporal was not ready after %s: %v", startTimeout, err)
		}
	}
}
