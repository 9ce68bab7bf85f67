package yttplan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// Incomplete reports whether the files lack a schema or a library that they use.
func (s *Source) Incomplete() bool { return s.incomplete() }

func (s *Source) findIncomplete() bool {
	for _, file := range s.files {
		for _, match := range libReference.FindAllSubmatch(file.Data, -1) {
			library := layout.LibDir + string(match[2])
			if !slices.ContainsFunc(s.files, func(other ytt.File) bool { return strings.HasSuffix(other.Name, library) }) {
				return true
			}
		}
	}
	return !s.hasSchema && len(s.used()) > 0
}

// Mentions reports whether a template, or a library that one loads, holds one of the words.
func (s *Source) Mentions(words ...string) bool {
	return slices.ContainsFunc(s.reached(), func(file ytt.File) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(file.Data, []byte(word)) })
	})
}

// reads reports whether a template, or a library that one loads, names a variable.
func (s *Source) reads(name string) bool { return s.words()[name] }

func (s *Source) findWords() map[string]bool {
	isSeparator := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit) }
	words := map[string]bool{}
	for _, file := range s.reached() {
		for word := range bytes.FieldsFuncSeq(file.Data, isSeparator) {
			words[string(word)] = true
		}
	}
	return words
}

func (s *Source) findReached() []ytt.File {
	var reached, rest []ytt.File
	for _, file := range s.files {
		if file.Mark != ytt.YAMLTemplate {
			rest = append(rest, file)
		} else if file.Name != layout.SchemaFile {
			reached = append(reached, file)
		}
	}
	return withNamed(reached, rest)
}

// withNamed adds to some files those of the rest that they name, directly or through each other.
func withNamed(reached, rest []ytt.File) []ytt.File {
	for i := 0; i < len(reached); i++ {
		rest = slices.DeleteFunc(rest, func(file ytt.File) bool {
			named := file.Mark == "" || bytes.Contains(reached[i].Data, []byte(path.Base(file.Name)))
			if named {
				reached = append(reached, file)
			}
			return named
		})
	}
	return reached
}

// Needs reports whether a run has opened a file, or whether a template names it and so may under other values.
func (s *Source) Needs(name string) bool {
	_, wasRead := s.read.Load(name)
	return wasRead || name == layout.SchemaFile || slices.ContainsFunc(s.reached(), func(file ytt.File) bool { return file.Name == name })
}

var valueUse = regexp.MustCompile(`data\.values(?:\.|\[["']|,\s*["'])(\w+)`)

// isComment reports whether a line is only a comment. In a templated string, such a line may still have code.
func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasPrefix(line, []byte("#")) && !bytes.HasPrefix(line, []byte("#@")) && !bytes.Contains(line, []byte("(@"))
}

// used returns the data values that the files read by name.
func (s *Source) used() []string {
	var names []string
	for _, file := range s.reached() {
		code := bytes.Join(slices.DeleteFunc(slices.Collect(bytes.Lines(file.Data)), isComment), nil)
		for _, match := range valueUse.FindAllSubmatch(code, -1) {
			names = append(names, string(match[1]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
