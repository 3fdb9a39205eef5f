package probe

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
)

// The most that is kept of one probe's pictures.
const (
	maxScreenshots     = 12
	maxScreenshotBytes = 8 << 20
)

// pictureTypes holds the file ending of each kind of picture that is kept. SVG can hold scripts.
var pictureTypes = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp", "image/gif": ".gif"}

// keepScreenshots copies the pictures in a folder, in the order of their names, to
// numbered files whose paths start with stem. It passes over links and other files.
func keepScreenshots(root *os.Root, stem string) ([]string, error) {
	entries, _ := fs.ReadDir(root.FS(), ".") // the probe may have removed the folder, or made it unreadable
	var kept []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() || len(kept) == maxScreenshots {
			continue
		}
		data := readSmallFile(root, entry.Name())
		ending := pictureTypes[http.DetectContentType(data)]
		if ending == "" {
			continue
		}
		name := fmt.Sprintf("%s-%d%s", stem, len(kept)+1, ending)
		if err := os.WriteFile(name, data, 0o600); err != nil {
			return nil, fmt.Errorf("keep a screenshot: %w", err)
		}
		kept = append(kept, name)
	}
	return kept, nil
}

// readSmallFile returns nothing for a file that is unreadable or too large.
func readSmallFile(root *os.Root, name string) []byte {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxScreenshotBytes+1))
	if err != nil || len(data) > maxScreenshotBytes {
		return nil
	}
	return data
}
