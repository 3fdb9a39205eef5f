package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

// Beginning returns the record with which a run got its branch, and reads no
// further. It returns nil if there is none; Scan reports a damaged journal.
func Beginning(dir string) *Record {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return nil
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil
		}
		var r Record
		if bytes.Contains(line, []byte(Begin)) && json.Unmarshal(line, &r) == nil && r.Type == Begin {
			return &r
		}
	}
}
