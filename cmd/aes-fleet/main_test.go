package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"

	"aes/internal/git"
)

const (
	// asProgram makes the test binary aes-fleet, which saves linking it twice.
	asProgram = "AESTEST_AS_FLEET"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

// program returns aes-fleet with a home of its own, and none of this process's variables.
func program(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{asProgram + "=1", "HOME=" + cmd.Dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, env...)
	return cmd
}

// finish runs a command, and returns its streams and its exit code.
func finish(t testing.TB, cmd *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, said strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &said
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return out.String(), said.String(), cmd.ProcessState.ExitCode()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheFleetLinksTemporal(t *testing.T) {
	t.Parallel()
	for dir, want := range map[string]bool{"../aes": false, ".": true} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", dir).Output()
		must(t, err)
		if got := strings.Contains(string(out), "go.temporal.io/"); got != want {
			t.Errorf("%s links Temporal: %t, want %t", dir, got, want)
		}
	}
}

func TestBadInputIsRefusedBeforeConnecting(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"worker":                                        "--allow https://",
		"worker --allow /srv":                           "openssl rand",
		"worker --allow /srv --runs 0":                  "--runs must",
		"worker --allow /srv --calls clade=2":           "one of claude",
		"worker --allow example.invalid":                "https or ssh URL",
		"submit f":                                      "--repo: give the repository's URL",
		"submit f --repo /srv/a --from nothing.md":      "name a file",
		"submit f --repo https://me:hunter2@a.test/b/c": "holds a login",
		"stauts":                 "`aes-fleet status`",
		"submit f -m a --from b": "cannot go together",
		"answer f":               "an argument is missing",
	} {
		_, said, code := finish(t, program(t, nil, append(strings.Fields(line), "--address", "127.0.0.1:0")...))
		if code != 2 || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s ended with %d and %q, want 2 and %q", line, code, said, want)
		}
	}
}

func TestAgentsGetTheirQueryTools(t *testing.T) {
	t.Parallel()
	cmd := program(t, nil, "mcp")
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "a.txt"), nil, 0o600))
	must(t, git.Init(t.Context(), cmd.Dir, "Start", map[string]string{"user.name": "test", "user.email": "test@example.invalid"}))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	must(t, err)
	defer session.Close()
	if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) == 0 {
		t.Fatalf("the tools are %v: %v", list, err)
	}
}

// emptyNamespace stands in for a server that has no runs.
type emptyNamespace struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (emptyNamespace) ListWorkflowExecutions(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	return &workflowservice.ListWorkflowExecutionsResponse{}, nil
}

func (emptyNamespace) GetSystemInfo(context.Context, *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func TestTLSAndAPIKey(t *testing.T) {
	t.Parallel()
	service := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, emptyNamespace{})
	var seen atomic.Value
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen.Store(fmt.Sprintf("%s, %s, %d", r.Header.Get("Authorization"), r.Header.Get("Temporal-Namespace"), len(r.TLS.PeerCertificates)))
		service.ServeHTTP(w, r)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	dir, address := t.TempDir(), server.Listener.Addr().String()
	cert, key, settings := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), filepath.Join(dir, "temporal.toml")
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	must(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	must(t, os.WriteFile(settings, fmt.Appendf(nil,
		"[profile.team]\naddress = %q\nnamespace = 'team'\napi_key = 'from-file'\ntls = {server_ca_cert_path = %q}\n", address, cert), 0o600))

	for _, c := range []struct {
		env, args []string
		want      string
	}{
		{[]string{"TEMPORAL_ADDRESS=" + address, "TEMPORAL_API_KEY=from-env", "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + cert}, nil, "Bearer from-env, default, 0"},
		{nil, []string{"--config-file", settings, "--profile", "team"}, "Bearer from-file, team, 0"},
		{
			[]string{"TEMPORAL_API_KEY=from-env"},
			[]string{"--address", address, "--namespace", "own", "--api-key", "from-flag", "--tls-ca-path", cert, "--tls-cert-path", cert, "--tls-key-path", key},
			"Bearer from-flag, own, 1",
		},
	} {
		out, said, code := finish(t, program(t, c.env, append(c.args, "status", "--json")...))
		if code != 0 || !strings.Contains(out, `"runs": []`) || seen.Load() != c.want {
			t.Errorf("ended with %d, %q and %q, and the server saw %q, want %q", code, out, said, seen.Load(), c.want)
		}
	}
	_, said, code := finish(t, program(t, nil, "status", "--address", address, "--api-key", "for-a-stranger"))
	if code != 2 || !strings.Contains(said, "certificate") || strings.Contains(fmt.Sprint(seen.Load()), "stranger") {
		t.Errorf("with an unknown authority, ended with %d and %q", code, said)
	}
}
