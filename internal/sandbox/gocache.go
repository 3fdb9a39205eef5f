package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/cache"
)

// goCacheRequest and goCacheResponse are the messages of `go doc cmd/go/internal/cacheprog`.
type goCacheRequest struct {
	ID       int64
	Command  string
	ActionID []byte
	BodySize int64
}

type goCacheResponse struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// serveGoCache is a GOCACHEPROG that writes the build cache in ownDir, and reads the user's as well.
func serveGoCache(ownDir, usersDir string, in io.Reader, out io.Writer) error {
	if err := os.MkdirAll(ownDir, 0o700); err != nil {
		return fmt.Errorf("make Go's build cache: %w", err)
	}
	own, err := cache.Open(ownDir)
	if err != nil {
		return fmt.Errorf("open Go's build cache: %w", err)
	}
	caches := []*cache.Cache{own}
	if users, err := cache.Open(usersDir); err == nil {
		caches = append(caches, users)
	}
	requests := json.NewDecoder(in)
	response := goCacheResponse{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := json.NewEncoder(out).Encode(response); err != nil {
			return fmt.Errorf("answer go: %w", err)
		}
		var request goCacheRequest
		var body []byte
		err := requests.Decode(&request)
		if err == nil && request.BodySize > 0 {
			err = requests.Decode(&body)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read go's request: %w", err)
		}
		response = answerGo(request, body, caches)
		response.ID = request.ID
	}
}

// answerGo writes only the first of the caches.
func answerGo(request goCacheRequest, body []byte, caches []*cache.Cache) goCacheResponse {
	var id cache.ActionID
	copy(id[:], request.ActionID)
	switch request.Command {
	case "put":
		output, _, err := caches[0].Put(id, bytes.NewReader(body))
		if err != nil {
			return goCacheResponse{Err: err.Error()}
		}
		return goCacheResponse{DiskPath: caches[0].OutputFile(output)}
	case "get":
		for _, c := range caches {
			if file, entry, err := c.GetFile(id); err == nil {
				return goCacheResponse{OutputID: entry.OutputID[:], Size: entry.Size, Time: &entry.Time, DiskPath: file}
			}
		}
		return goCacheResponse{Miss: true}
	}
	_ = caches[0].Trim() // it is tried again at the next close
	return goCacheResponse{}
}
