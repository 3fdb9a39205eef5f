package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"aes/internal/text"
)

// UpdateMeta makes cc-sdd's spec.json say that the documents in written
// ("requirements", "design", "tasks") exist and are accepted, and the others not.
// An empty old starts a new file. Unknown keys and the order of keys are kept,
// as are a name and a language that are already there. If nothing needs to
// change, old comes back as it is.
func UpdateMeta(old []byte, name, language string, written []string, now time.Time) ([]byte, error) {
	documents := []string{"requirements", "design", "tasks"}
	for _, doc := range written {
		if !slices.Contains(documents, doc) {
			return nil, fmt.Errorf("spec.json has no approval for %q: use one of %s", doc, strings.Join(documents, ", "))
		}
	}
	source, err := text.Decode(old)
	if err != nil {
		return nil, fmt.Errorf("spec.json: %w", err)
	}
	stamp := quote(now.UTC().Format(time.RFC3339))
	meta := &object{}
	if strings.TrimSpace(source) == "" {
		meta.set("feature_name", quote(name))
		meta.set("created_at", stamp)
		meta.set("updated_at", stamp)
		meta.set("language", quote(cmp.Or(language, "en")))
	} else if meta, err = parseObject(source); err != nil {
		return nil, fmt.Errorf("spec.json cannot be read: %w: correct it, or delete it to have it written again", err)
	}

	approvals := meta.child("approvals")
	last := ""
	ready := true
	for _, doc := range documents {
		accepted := slices.Contains(written, doc)
		ready = ready && accepted
		if accepted {
			last = doc
		}
		approval := approvals.child(doc)
		approval.set("generated", strconv.FormatBool(accepted))
		approval.set("approved", strconv.FormatBool(accepted))
		approvals.setChild(doc, approval)
	}
	if !phaseFits(strings.Trim(meta.get("phase"), `"`), last) {
		phase := "initialized"
		if last != "" {
			phase = last + "-generated"
		}
		meta.set("phase", quote(phase))
	}
	meta.setChild("approvals", approvals)
	meta.set("ready_for_implementation", strconv.FormatBool(ready))
	if !meta.changed {
		return old, nil
	}
	for _, m := range []member{{"feature_name", quote(name)}, {"language", quote(cmp.Or(language, "en"))}} {
		if meta.get(m.key) == "" {
			meta.set(m.key, m.value)
		}
	}
	meta.set("updated_at", stamp)
	return format(meta, source, bytes.Contains(old, []byte("\r\n")))
}

// phaseFits reports whether phase is true of a spec whose last document is last.
// Projects have phases of their own, such as "tasks-approved" and "completed".
func phaseFits(phase, last string) bool {
	stage, _, _ := strings.Cut(strings.ReplaceAll(phase, "_", "-"), "-")
	switch stage {
	case "", "null":
		return false
	case "init", "initialized":
		return last == ""
	case "requirements", "design":
		return last == stage
	}
	return last == "tasks"
}

var firstIndent = text.LazyPattern(`\n([ \t]+)"`)

// format writes meta with the indent and the line endings of its source.
func format(meta *object, source string, crlf bool) ([]byte, error) {
	indent := "  "
	m := firstIndent().FindStringSubmatch(source)
	if m != nil {
		indent = m[1]
	}
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(meta.String()+"\n"), "", indent); err != nil {
		return nil, fmt.Errorf("write spec.json: %w", err)
	}
	if crlf {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return out.Bytes(), nil
}

// object is a JSON object that keeps its keys in order and its values as written.
type object struct {
	members []member
	changed bool
}

type member struct {
	key   string
	value string
}

func parseObject(source string) (*object, error) {
	var whole json.RawMessage
	if err := json.Unmarshal([]byte(source), &whole); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", strings.Count(source[:min(int(syntax.Offset), len(source))], "\n")+1, err)
		}
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(whole))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	o := &object{}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return nil, err
		}
		o.members = append(o.members, member{fmt.Sprint(key), string(value)})
	}
	return o, nil
}

// find returns the member that counts, which is the last if a key is repeated.
func (o *object) find(key string) *member {
	for i, m := range slices.Backward(o.members) {
		if m.key == key {
			return &o.members[i]
		}
	}
	return nil
}

func (o *object) get(key string) string {
	m := o.find(key)
	if m != nil {
		return m.value
	}
	return ""
}

func (o *object) set(key, value string) {
	m := o.find(key)
	if m == nil {
		o.members = append(o.members, member{key, value})
		o.changed = true
	} else if m.value != value {
		m.value = value
		o.changed = true
	}
}

// child returns a copy of the object under key, or an empty one if that is no object.
func (o *object) child(key string) *object {
	child, err := parseObject(o.get(key))
	if err != nil {
		return &object{}
	}
	return child
}

func (o *object) setChild(key string, child *object) {
	if child.changed {
		o.set(key, child.String())
	}
}

func (o *object) String() string {
	parts := make([]string, len(o.members))
	for i, m := range o.members {
		parts[i] = quote(m.key) + ":" + m.value
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // Every string can be encoded.
	return string(quoted)
}
