package yttplan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// dataCall matches a call of data.read, under any name for the module, and its argument if that is plain text.
var dataCall = regexp.MustCompile(`\.read\((?:\s*["']([^"']*)["']\s*\))?`)

// UnreadData returns the files in a bundle's ytt folders that are not code, and that no code reads. It returns none if a
// template computes the name of a file to read, since that may be any of them.
func UnreadData(files fileset.Set) (unread []string) {
	read := map[string]bool{}
	for _, name := range files.Names() {
		if !layout.IsYtt(name) {
			continue
		}
		text, _ := files.Text(name) // a file that is not text is not code
		if !isCode(name, text) {
			unread = append(unread, name)
			continue
		}
		for _, call := range dataCall.FindAllSubmatch(text, -1) {
			// A script inside a template may call another language's read.
			if call[1] == nil && bytes.Contains(text, []byte("@ytt:data")) {
				return nil
			}
			read[path.Base(string(call[1]))] = true
		}
	}
	return slices.DeleteFunc(unread, func(name string) bool { return read[path.Base(name)] })
}

// isCode reports whether ytt evaluates or loads a file.
func isCode(name string, text []byte) bool {
	if strings.HasPrefix(name, layout.LibDir) && markOf(name) == ytt.Library {
		// All of lib/ has this mark, but only a file with a library's name can be loaded.
		name = path.Base(name)
	}
	return markOf(name) != ytt.Data || isJSONObject(name, text)
}
