package forge

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

const (
	maxCachedReply = 4 << 20
	maxCacheSize   = 64 << 20
)

// replies holds the last reply to each GET that had an ETag. The whole process shares it, because
// a worker opens the forge anew for each look. No entry is used before the server has confirmed it.
var replies replyCache

type replyCache struct {
	mu      sync.Mutex
	entries map[[sha256.Size]byte]cachedReply
	size    int
}

type cachedReply struct {
	header http.Header
	body   []byte
}

func (c *replyCache) get(key [sha256.Size]byte) (cachedReply, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply, ok := c.entries[key]
	return reply, ok
}

// put starts afresh when the cache is full, which costs one look's requests.
func (c *replyCache) put(key [sha256.Size]byte, reply cachedReply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size += len(reply.body) - len(c.entries[key].body)
	if c.entries == nil || c.size > maxCacheSize {
		c.entries = map[[sha256.Size]byte]cachedReply{}
		c.size = len(reply.body)
	}
	c.entries[key] = reply
}

// conditionalTransport asks only whether a reply has changed. GitHub does not
// count a request that it answers with 304 against the rate limit.
type conditionalTransport struct{ next http.RoundTripper }

func (t conditionalTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return t.next.RoundTrip(req)
	}
	key := sha256.Sum256(fmt.Append(nil, req.URL, req.Header))
	cached, known := replies.get(key)
	if known {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", cached.header.Get("ETag"))
	}
	resp, err := t.next.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case known && resp.StatusCode == http.StatusNotModified:
		_ = resp.Body.Close()
		resp.StatusCode = http.StatusOK
		resp.Header = cached.header.Clone()
		resp.Body = io.NopCloser(bytes.NewReader(cached.body))
		resp.ContentLength = int64(len(cached.body))
		return resp, nil
	case resp.StatusCode != http.StatusOK, resp.Header.Get("ETag") == "", !strings.Contains(resp.Header.Get("Content-Type"), "json"):
		return resp, nil
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxCachedReply))
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	if len(body) < maxCachedReply && !isFullLastPage(req, resp, body) {
		replies.put(key, cachedReply{resp.Header.Clone(), body})
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), resp.Body), resp.Body}
	return resp, nil
}

// isFullLastPage reports whether a list's next item would start a new page. That
// changes this page's headers but not its ETag, so a 304 would hide the item.
func isFullLastPage(req *http.Request, resp *http.Response, body []byte) bool {
	size, err := strconv.Atoi(req.URL.Query().Get("per_page"))
	hasNext := strings.Contains(resp.Header.Get("Link"), `rel="next"`) || resp.Header.Get("X-Next-Page") != ""
	var items []json.RawMessage
	return err == nil && !hasNext && json.Unmarshal(body, &items) == nil && len(items) >= size
}
