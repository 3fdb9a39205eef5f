// Package text makes text from outside (users, repositories, models) safe to
// read and to show: in a prompt, on a terminal and in Markdown.
package text

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Decode reads a text file as editors save it: UTF-8 with or without a byte
// order mark, or UTF-16 with one. The mark is dropped and CRLF becomes LF.
// Any other encoding is an error that names the first line that cannot be read.
func Decode(data []byte) (string, error) {
	s, charset := DecodeVerbatim(data)
	end := unreadableAt(s)
	if charset.utf16 != nil && !bytes.Equal(charset.Encode(s), data) {
		end = strings.IndexAny(s, "\x00\ufffd") // The decoder has replaced a broken character.
	}
	if end >= 0 {
		return "", fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", strings.Count(s[:end], "\n")+1)
	}
	return strings.ReplaceAll(strings.TrimPrefix(s, "\ufeff"), "\r\n", "\n"), nil
}

// unreadableAt returns the offset of the first byte of s that is not text, or -1.
// NUL is valid UTF-8, but it means a binary file or UTF-16 without a mark.
func unreadableAt(s string) int {
	for i, r := range s {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			return i
		}
	}
	return -1
}

// DecodeLenient is [Decode] for a file that may be in a legacy encoding such as
// Shift_JIS. Such a file keeps its bytes, in which ASCII words still read the same.
func DecodeLenient(data []byte) string {
	s, err := Decode(data)
	if err != nil {
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return s
}

// Charset is how a file was encoded. The zero value is UTF-8.
type Charset struct{ utf16 encoding.Encoding }

// DecodeVerbatim returns a file's text with its byte order mark and line ends as
// they are, and the charset with which an edited text can be saved in its place.
func DecodeVerbatim(data []byte) (string, Charset) {
	var charset Charset
	switch UTF16Order(data) {
	case binary.LittleEndian:
		charset.utf16 = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case binary.BigEndian:
		charset.utf16 = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return string(data), charset
	}
	decoded, _ := charset.utf16.NewDecoder().Bytes(data) // It replaces what it cannot read.
	return string(decoded), charset
}

// Encode returns s in the charset.
func (c Charset) Encode(s string) []byte {
	if c.utf16 == nil {
		return []byte(s)
	}
	data, _ := c.utf16.NewEncoder().Bytes([]byte(s)) // UTF-16 can hold every character.
	return data
}

// UTF16Order returns the byte order that data's UTF-16 byte order mark
// announces, or nil if it has none.
func UTF16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}
	return nil
}
