//go:build !linux

package fleetcli

func hideMemory() error { return nil }
