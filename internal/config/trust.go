package config

import (
	"maps"
	"slices"
)

// TrustedSetting is a setting of the project's file that runs a program, loosens the
// sandbox or says where a token goes, and so needs the user's trust.
type TrustedSetting struct {
	Key   string
	Value []string
	// File is where it was set, if not in the config.
	File string
}

// TrustedSettings returns those of the project's own file, with or without the commands
// that build and check it.
func (c *Config) TrustedSettings(withChecks bool) []TrustedSetting {
	own := c.project
	if own == nil {
		return nil
	}
	var settings []TrustedSetting
	add := func(key string, value ...string) {
		if slices.ContainsFunc(value, func(v string) bool { return v != "" }) {
			settings = append(settings, TrustedSetting{Key: key, Value: value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(own.Agents)) {
		for _, a := range own.Agents[key].entries() {
			add("agents."+key+".command", a.Command...)
			add("agents."+key+".args", a.Args...)
			add("agents."+key+".base_url", a.BaseURL)
			add("agents."+key+".key_env", a.KeyEnv)
		}
	}
	add("embeddings.base_url", own.Embeddings.BaseURL)
	add("embeddings.key_env", own.Embeddings.KeyEnv)
	add("forge.url", own.Forge.URL)
	add("sandbox.writable", own.Sandbox.Writable...)
	add("sandbox.readable", own.Sandbox.Readable...)
	add("sandbox.env", own.Sandbox.Env...)
	add("sandbox.with", own.Sandbox.With)
	if own.Sandbox.Mode == "off" {
		add("sandbox.mode", own.Sandbox.Mode)
	}
	if own.Review.Probes == "always" {
		add("review.probes", own.Review.Probes)
	}
	if withChecks {
		add("notify.command", own.Notify.Command...)
		add("notify.webhook", own.Notify.Webhook)
		add("setup", own.Setup)
		add("carry", own.Carry...)
		for _, check := range own.Checks {
			add("checks", check.Line())
		}
	}
	return settings
}
