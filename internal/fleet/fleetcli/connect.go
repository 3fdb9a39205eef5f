package fleetcli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"aes/internal/fleet"
)

const dialTime = 15 * time.Second

// connection holds the flags that override Temporal's own variables and config file.
type connection struct {
	file, profile, address, namespace, apiKey, queue string
	cert, key, ca, serverName                        string
	tls                                              bool
}

func (c *connection) connectionFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&c.address, "address", "", "Temporal's `host:port`; "+client.DefaultHostPort+" unless configured")
	flags.StringVar(&c.namespace, "namespace", "", "Temporal's namespace; "+client.DefaultNamespace+" unless configured")
	flags.StringVar(&c.queue, "task-queue", "aes", "the queue that joins submitted runs to workers")
	flags.StringVar(&c.file, "config-file", "", "Temporal's temporal.toml `file`")
	flags.StringVar(&c.profile, "profile", "", "the profile in that file")
	flags.StringVar(&c.apiKey, "api-key", "", "an API key, which turns TLS on; other processes can see a flag, so prefer TEMPORAL_API_KEY")
	flags.BoolVar(&c.tls, "tls", false, "use TLS; --tls=false never does")
	flags.StringVar(&c.cert, "tls-cert-path", "", "the client's certificate `file`")
	flags.StringVar(&c.key, "tls-key-path", "", "the client's private key `file`")
	flags.StringVar(&c.ca, "tls-ca-path", "", "the `file` of the authority that signed the server's certificate")
	flags.StringVar(&c.serverName, "tls-server-name", "", "the `name` in the server's certificate")
}

// connect returns a client, whose Temporal the caller closes.
func (c *connection) connect(cmd *cobra.Command, logs slog.Handler) (fleet.Client, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFilePath: c.file, ConfigFileProfile: c.profile})
	if err != nil {
		return fleet.Client{}, fmt.Errorf("read Temporal's settings: %w", err)
	}
	profile.Address = cmp.Or(c.address, profile.Address, client.DefaultHostPort)
	profile.Namespace = cmp.Or(c.namespace, profile.Namespace)
	profile.APIKey = cmp.Or(c.apiKey, profile.APIKey)
	chosen := cmd.Flags().Changed("tls")
	if chosen || c.cert+c.key+c.ca+c.serverName != "" {
		tls := cmp.Or(profile.TLS, &envconfig.ClientConfigTLS{})
		tls.Disabled = chosen && !c.tls
		tls.ServerName = cmp.Or(c.serverName, tls.ServerName)
		if c.cert+c.key != "" {
			tls.ClientCertPath = cmp.Or(c.cert, tls.ClientCertPath)
			tls.ClientKeyPath = cmp.Or(c.key, tls.ClientKeyPath)
			tls.ClientCertData = nil
			tls.ClientKeyData = nil
		}
		if c.ca != "" {
			tls.ServerCACertPath = c.ca
			tls.ServerCACertData = nil
		}
		profile.TLS = tls
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return fleet.Client{}, err
	}
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	ctx, cancel := context.WithTimeout(cmd.Context(), dialTime)
	defer cancel()
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return fleet.Client{}, fmt.Errorf("cannot use Temporal at %s: %w\nCheck --address, TLS and the API key, or start a server with `temporal server start-dev`", profile.Address, err)
	}
	return fleet.Client{Temporal: temporal, Queue: c.queue}, nil
}
