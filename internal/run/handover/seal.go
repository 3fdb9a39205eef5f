// Package handover keeps a run's State on the git remote, sealed, so that another machine can go on with it.
package handover

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// KeyVariable holds the key that all machines share.
const KeyVariable = "AES_FLEET_KEY"

// maxSealed is the most that a run's State may take. Forges refuse much larger files.
const maxSealed = 48 << 20

// Key seals a run's State, so that the remote can neither read nor write it.
type Key struct{ aead cipher.AEAD }

// ParseKey reads 32 bytes in base64.
func ParseKey(encoded string) (Key, error) {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(raw) != 32 {
		return Key{}, fmt.Errorf("set %s to 32 bytes in base64, the same for all machines: make them once with `openssl rand -base64 32`", KeyVariable)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return Key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return Key{aead}, err
}

// State is all that passes from machine to machine.
type State struct {
	// Serial counts the pushes, which shows when an older state was put back.
	Serial int `json:"serial"`
	// Word is the id of the last word that the parcel has taken in.
	Word   string `json:"word"`
	Base   string `json:"base"` // the branch, once the run has begun
	Parcel []byte `json:"-"`
}

// label leaves out the repository, which may be renamed.
func label(spec string) []byte { return []byte("aes-fleet 1 " + spec) }

func (k Key) seal(spec string, s State) ([]byte, error) {
	head, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if len(head)+1+len(s.Parcel)+k.aead.Overhead() > maxSealed {
		return nil, fmt.Errorf("the run's journal and new files take over %d MB: split the spec, or run it with `aes run`", maxSealed>>20)
	}
	return k.aead.Seal(nil, nil, append(append(head, '\n'), s.Parcel...), label(spec)), nil
}

// Open reads a spec's sealed state.
func (k Key) Open(spec string, sealed []byte) (s State, err error) {
	plain, err := k.aead.Open(nil, nil, sealed, label(spec))
	if err != nil {
		return s, fmt.Errorf("%s on the remote was not sealed for this spec with this machine's %s: give all machines the same key, or delete the ref to start again",
			Ref(spec), KeyVariable)
	}
	head, parcel, _ := bytes.Cut(plain, []byte{'\n'})
	s.Parcel = parcel
	err = json.Unmarshal(head, &s)
	return s, err
}

// Ref is the ref that holds a spec's state.
func Ref(spec string) string { return "refs/aes-fleet/" + spec }
