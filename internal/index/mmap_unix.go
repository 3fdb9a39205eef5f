//go:build unix

package index

import (
	"os"
	"syscall"
)

// mapFile gives a file's bytes without copying them to the heap.
func mapFile(f *os.File, size int) (data []byte, release func(), err error) {
	data, err = syscall.Mmap(int(f.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED)
	return data, func() { _ = syscall.Munmap(data) }, err
}
