//go:build real

package provider

var NewIn = newIn
