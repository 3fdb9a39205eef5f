//go:build !linux

package handover

func hideMemory() error { return nil }
