package codemap

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
)

// writeSealed replaces a cache file in one step, with a checksum at its end.
func writeSealed(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".new")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), file)
}

// readSealed returns what writeSealed wrote, or nil if that is missing or damaged.
func readSealed(file string) []byte {
	data, err := os.ReadFile(file)
	n := len(data) - crc32.Size
	if err != nil || n < 0 || binary.LittleEndian.Uint32(data[n:]) != crc32.ChecksumIEEE(data[:n]) {
		return nil
	}
	return data[:n]
}
