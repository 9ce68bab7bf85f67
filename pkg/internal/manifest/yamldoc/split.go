package yamldoc

import (
	"regexp"
	"strings"
)

// directives matches text that starts with a directive, after any comments.
var directives = regexp.MustCompile(`\A(\s*#.*\n|\s*\n)*%`)

// A Chunk is the text of one document, found without parsing it.
type Chunk struct {
	Text string
	// Offset is the number of lines before it in its file.
	Offset int
}

// Split cuts source before each line that starts a document, so that documents can be parsed
// in parallel, or not at all.
func Split(source string) []Chunk {
	var chunks []Chunk
	start, offset := 0, 0
	for at := 0; ; {
		next := strings.Index(source[at:], "\n---")
		if next < 0 {
			return append(chunks, Chunk{Text: source[start:], Offset: offset})
		}
		at += next + 1
		chunk := source[start:at]
		marker := at+3 == len(source) || strings.ContainsRune(" \t\n", rune(source[at+3]))
		// A directive belongs to the document that follows it.
		if marker && !directives.MatchString(chunk) {
			chunks = append(chunks, Chunk{Text: chunk, Offset: offset})
			start, offset = at, offset+strings.Count(chunk, "\n")
		}
	}
}
