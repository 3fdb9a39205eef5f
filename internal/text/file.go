package text

import (
	"fmt"
	"io"
	"os"
)

// ReadFile reads a regular file of at most limit bytes, a whole number of MB.
// A pipe would block and a device may never end, so neither is opened.
func ReadFile(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: put one in its place, or remove it", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: the file is over the limit of %d MB: shorten it", name, limit>>20)
	}
	return data, err
}
