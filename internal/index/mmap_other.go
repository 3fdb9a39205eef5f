//go:build !unix

package index

import (
	"io"
	"os"
)

// mapFile reads the file, since a mapping would keep others from deleting it.
func mapFile(f *os.File, size int) (data []byte, release func(), err error) {
	data = make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, func() {}, err
}
