package index

import (
	"encoding/binary"
	"hash/crc32"
	"os"

	"aes/internal/project"
)

// writeChecksummed replaces a cache file in one step, with a checksum at its end.
func writeChecksummed(file string, data []byte) error {
	return project.Store(file, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

// readChecksummed returns what writeSealed wrote, or nil if that is missing or damaged.
func readChecksummed(file string) []byte {
	data, err := os.ReadFile(file)
	n := len(data) - crc32.Size
	if err != nil || n < 0 || binary.LittleEndian.Uint32(data[n:]) != crc32.ChecksumIEEE(data[:n]) {
		return nil
	}
	return data[:n]
}
