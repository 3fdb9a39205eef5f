package index

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sashabaranov/go-openai"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	embedBytes    = 4000 // of a file or a query
	embedMinBytes = 250  // the shortest that they are cut to for a small model
	embedBatch    = 32
	embedPerCall  = 256 // new files for one search, so that a large tree is sent over many
	embedTime     = 20 * time.Second
	embedPause    = 10 * time.Minute // after a failure
	fusedFiles    = 100              // taken from each ranking
)

// vector is an embedding scaled to fit a signed byte in each dimension.
type vector []byte

// Embedder ranks files by an embeddings endpoint. Views may share one.
type Embedder struct {
	cfg  config.Embeddings
	file string
	warn func(string)

	mu      sync.Mutex
	vectors map[string]vector // by blob id
	failed  time.Time
}

// NewEmbedder returns nil if no endpoint is configured. The endpoint is sent code, so the setting must be one that
// the user trusts. warn is told when it fails.
func NewEmbedder(p *project.Project, cfg config.Embeddings, warn func(string)) *Embedder {
	if cfg.BaseURL == "" {
		return nil
	}
	name := fmt.Sprintf("vectors-%.8x", sha256.Sum256([]byte(cfg.BaseURL+"\n"+cfg.Model)))
	return &Embedder{cfg: cfg, file: p.DataDir("search", name), warn: warn}
}

// rank returns the files nearest to a query, or none if the endpoint fails. scores say which to send first.
func (e *Embedder) rank(ctx context.Context, v *View, query string, scores []float32) []int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.failed) < embedPause {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, embedTime)
	defer cancel()
	asked, err := e.embed(limited, []string{excerpt(query)})
	if err == nil {
		err = e.fill(limited, v, scores, len(asked[0]))
	}
	if err != nil {
		if ctx.Err() == nil {
			e.failed = time.Now()
			e.warn("searching without embeddings (check the embeddings setting): " + text.Line(secret.Redact(err.Error()), 300))
		}
		return nil
	}
	near := make([]float32, len(v.files))
	for i, f := range v.files {
		near[i] = cosine(asked[0], e.vectors[f.ID]) * kindOf(f.Path).share()
	}
	return bestOf(near, fusedFiles)
}

// fill embeds some of the files that have no vector of this size, and keeps what it got even if it fails.
func (e *Embedder) fill(ctx context.Context, v *View, scores []float32, size int) error {
	if e.vectors == nil && gob.NewDecoder(bytes.NewReader(readChecksummed(e.file))).Decode(&e.vectors) != nil {
		e.vectors = map[string]vector{}
	}
	wanted := make([]float32, len(v.files))
	for i, f := range v.files {
		if len(e.vectors[f.ID]) != size {
			wanted[i] = 1 + scores[i]
		}
	}
	missing := bestOf(wanted, embedPerCall)
	if len(missing) > 0 {
		defer e.save(v)
	}
	start := time.Now()
	for batch := range slices.Chunk(missing, embedBatch) {
		if time.Since(start) > embedTime/4 { // a slow endpoint catches up over later searches
			break
		}
		var inputs []string
		for _, file := range batch {
			content, err := v.text(file)
			if err != nil {
				return err
			}
			var about strings.Builder
			for _, s := range v.symbols(file) {
				if about.Len() < embedBytes/2 {
					about.WriteString(s.Name + " ")
				}
			}
			inputs = append(inputs, excerpt(v.files[file].Path+"\n"+about.String()+"\n"+content))
		}
		vectors, err := e.embed(ctx, inputs)
		if err != nil {
			return err
		}
		for i, file := range batch {
			e.vectors[v.files[file].ID] = vectors[i]
		}
	}
	return nil
}

// save stores the vectors, without those of other trees once they outnumber this one's.
func (e *Embedder) save(v *View) {
	if len(e.vectors) > 2*len(v.files)+embedPerCall {
		used := map[string]bool{}
		for _, f := range v.files {
			used[f.ID] = true
		}
		maps.DeleteFunc(e.vectors, func(id string, _ vector) bool { return !used[id] })
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(e.vectors) == nil {
		_ = writeChecksummed(e.file, data.Bytes()) // where nothing can be written, they last as long as the process
	}
}

// excerpt redacts before it cuts, since half a secret is not recognised.
func excerpt(s string) string {
	s = secret.Redact(s)
	return strings.ToValidUTF8(s[:min(len(s), embedBytes)], "")
}

// embed returns a vector for each input. It halves their length for as long as the server
// refuses them as too long, which llama.cpp does where others cut an input themselves.
func (e *Embedder) embed(ctx context.Context, inputs []string) ([]vector, error) {
	inputs = slices.Clone(inputs)
	for limit := embedBytes / 2; ; limit /= 2 {
		vectors, err := e.request(ctx, inputs)
		if err == nil || limit < embedMinBytes || !saysTooLong(err) {
			return vectors, err
		}
		for i, input := range inputs {
			inputs[i] = strings.ToValidUTF8(input[:min(len(input), limit)], "")
		}
	}
}

func saysTooLong(err error) bool {
	message := strings.ToLower(err.Error())
	return slices.ContainsFunc([]string{"too large", "too long", "context size", "context length"}, func(phrase string) bool {
		return strings.Contains(message, phrase)
	})
}

func (e *Embedder) request(ctx context.Context, inputs []string) ([]vector, error) {
	key := strings.TrimSpace(os.Getenv(e.cfg.KeyEnv))
	if key == "" && e.cfg.KeyEnv != "" {
		return nil, fmt.Errorf("%s is not set", e.cfg.KeyEnv)
	}
	cfg := openai.DefaultConfig(key)
	cfg.BaseURL = strings.TrimRight(e.cfg.BaseURL, "/")
	// The code goes to no address but the trusted one.
	cfg.HTTPClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := openai.NewClientWithConfig(cfg).CreateEmbeddings(ctx,
		openai.EmbeddingRequestStrings{Input: inputs, Model: openai.EmbeddingModel(e.cfg.Model)})
	if err != nil {
		if key != "" {
			err = errors.New(strings.ReplaceAll(err.Error(), key, "[key]"))
		}
		return nil, err
	}
	vectors := make([]vector, len(inputs))
	for _, item := range reply.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = quantize(item.Embedding)
		}
	}
	if slices.ContainsFunc(vectors, func(v vector) bool { return len(v) == 0 }) {
		return nil, errors.New("the reply lacks a vector for some input")
	}
	return vectors, nil
}

func quantize(values []float32) vector {
	top := math.SmallestNonzeroFloat32
	for _, value := range values {
		top = max(top, math.Abs(float64(value)))
	}
	v := make(vector, len(values))
	for i, value := range values {
		v[i] = byte(int8(math.Round(float64(value) / top * math.MaxInt8)))
	}
	return v
}

func cosine(a, b vector) float32 {
	if len(a) != len(b) {
		return 0
	}
	var ab, aa, bb int
	for i := range a {
		x := int(int8(a[i]))
		y := int(int8(b[i]))
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return float32(float64(ab) / max(1, math.Sqrt(float64(aa)*float64(bb))))
}

// fuseRanks scores files by their reciprocal ranks, scaled so that a first place gives 1.
func fuseRanks(files int, rankings ...[]int) []float32 {
	const k = 60
	scores := make([]float32, files)
	for _, ranking := range rankings {
		for place, file := range ranking {
			scores[file] += k / float32(k+place)
		}
	}
	return scores
}
