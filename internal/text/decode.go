// Package text makes text from outside (users, repositories, models) safe to
// read and to show: in a prompt, on a terminal and in Markdown.
package text

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode reads a text file as editors save it: UTF-8 with or without a byte
// order mark, or UTF-16 with one. The mark is dropped and CRLF becomes LF.
// Any other encoding is an error that names the first line that cannot be read.
func Decode(data []byte) (string, error) {
	s, whole := string(data), true
	if order := UTF16Order(data); order != nil {
		s, whole = decodeUTF16(data, order)
	}
	for i, r := range s {
		// NUL is valid UTF-8, but it means a binary file or UTF-16 without a mark.
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			s, whole = s[:i], false
			break
		}
	}
	if !whole {
		return "", fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", strings.Count(s, "\n")+1)
	}
	return strings.ReplaceAll(strings.TrimPrefix(s, "\ufeff"), "\r\n", "\n"), nil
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

// decodeUTF16 returns the text up to the first broken character, and whether that is all of it.
func decodeUTF16(data []byte, order binary.ByteOrder) (string, bool) {
	var b strings.Builder
	for len(data) >= 2 {
		r := rune(order.Uint16(data))
		data = data[2:]
		if utf16.IsSurrogate(r) {
			if len(data) < 2 {
				return b.String(), false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return b.String(), false
			}
			data = data[2:]
		}
		b.WriteRune(r)
	}
	return b.String(), len(data) == 0
}
