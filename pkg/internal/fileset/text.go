package fileset

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns data as UTF-8. A byte order mark selects the encoding and is dropped.
func DecodeText(file string, data []byte) ([]byte, error) {
	out, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s: not UTF-8 text; save it as UTF-8, or as UTF-16 with a byte order mark", file)
	}
	return out, nil
}

// DecodeSource is DecodeText for YAML and templates, in which CRLF means the same as LF. Files that were joined
// have further byte order marks, each at the start of a line.
func DecodeSource(file string, data []byte) ([]byte, error) {
	out, err := DecodeText(file, data)
	if err != nil {
		return nil, err
	}
	out = bytes.ReplaceAll(out, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(out, []byte("\n\ufeff"), []byte("\n")), nil
}
