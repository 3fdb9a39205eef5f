package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"

	"aes/internal/config/yamlfile"
	"aes/internal/text"
)

// Load returns the settings for the checkout at root. Each of these overrides
// the one before: the defaults, the user's own file, the project's file, and
// AES_* variables.
func Load(root string) (*Config, error) { return LoadFrom(root, readFile) }

// LoadFrom is Load with the project's file read through read, as from a commit.
func LoadFrom(root string, read func(path string) ([]byte, error)) (*Config, error) {
	c := Default()
	c.Limits.CostUSD = 0 // until a source sets it
	// Without a home folder there is no user's file, which is no fault.
	if dir, err := os.UserConfigDir(); err == nil {
		if err := applyDir(filepath.Join(dir, "aes"), readFile, c); err != nil {
			return nil, err
		}
	}
	c.project = Default()
	if err := applyDir(filepath.Join(root, ".aes"), read, c, c.project); err != nil {
		return nil, err
	}
	if err := c.applyEnv(); err != nil {
		return nil, err
	}
	c.Limits.defaultCost()
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// Parse returns the defaults overridden by the content of one file. It reads
// nothing else, and uses name only in errors.
func Parse(name string, data []byte) (*Config, error) {
	c := Default()
	c.Limits.CostUSD = 0 // until the file sets it
	if err := c.apply(name, data); err != nil {
		return nil, err
	}
	c.Limits.defaultCost()
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

// applyDir applies the config file in dir, if there is one.
func applyDir(dir string, read func(string) ([]byte, error), configs ...*Config) error {
	applied := ""
	for _, name := range []string{"config.yaml", "config.yml"} {
		path := filepath.Join(dir, name)
		data, err := read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			continue
		case err != nil:
			return fmt.Errorf("read the config: %w", err)
		case applied != "":
			return fmt.Errorf("both %s and %s exist; merge them into one", applied, path)
		}
		for _, c := range configs {
			if err := c.apply(path, data); err != nil {
				return err
			}
		}
		applied = path
	}
	return nil
}

func readFile(path string) ([]byte, error) { return text.ReadFile(path, yamlfile.MaxBytes) }

// applyEnv applies the variables that are named after a key. Other AES_*
// variables are no error, since aes gives some to agents, which may run aes.
func (c *Config) applyEnv() error {
	var all Agent
	provider := fields(reflect.ValueOf(&all).Elem())[0]
	if err := fromEnv("AES_PROVIDER", provider); err != nil {
		return err
	}
	c.UseProvider(all.Provider)

	for _, role := range roles {
		var a Agent
		if err := fromEnv("AES_AGENTS_"+strings.ToUpper(role), field{value: reflect.ValueOf(&a).Elem()}); err != nil {
			return err
		}
		if !reflect.ValueOf(a).IsZero() {
			c.setAgent(role, a)
		}
	}
	return fromEnv("AES", field{value: reflect.ValueOf(c).Elem()})
}

// fromEnv sets f from the variable name, or a section's keys from the
// variables that start with it.
func fromEnv(name string, f field) error {
	switch f.value.Kind() {
	case reflect.Map, reflect.Slice:
	case reflect.Struct:
		for _, sub := range fields(f.value) {
			if err := fromEnv(name+"_"+strings.ToUpper(sub.key), sub); err != nil {
				return err
			}
		}
	default:
		text := strings.TrimSpace(os.Getenv(name))
		if text != "" {
			if err := f.set(text); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// setAgent lays a over the role's entry from an earlier source.
func (c *Config) setAgent(role string, a Agent) {
	earlier := c.Agents[role]
	if earlier.Provider == "" && a.Provider == c.Agents[defaultRole].Provider {
		earlier.Provider = a.Provider // It had that provider all along, through the default.
	}
	c.Agents[role] = a.over(earlier)
}
