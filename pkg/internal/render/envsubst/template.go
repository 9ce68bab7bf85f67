// Package envsubst renders templates in clusterctl's ${VAR} syntax.
//
// clusterctl pastes values into the text and then parses it, so a value can change the document's
// structure. Here a harmless marker first takes the place of each value. The text is parsed, and the
// values are put into the tree, where the place of each marker says how its value is to be read.
package envsubst

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// markerPrefix is random so that no template or value can hold a marker. It never reaches the output.
var (
	markerPrefix = "Z" + rand.Text()[:10]
	marker       = regexp.MustCompile(markerPrefix + `(\d+)Z`)
)

func markerOf(index int) string { return markerPrefix + strconv.Itoa(index) + "Z" }

func markerIndex(match string) int {
	index, _ := strconv.Atoi(match[len(markerPrefix) : len(match)-1])
	return index
}

// A Template is a parsed file. It is safe for concurrent use.
type Template struct {
	file      string
	documents []document
	// renderings counts those that have begun. Most templates are rendered once, so only the second
	// and later renderings keep their parsed text in parsed.
	renderings atomic.Int64
	parsed     yamldoc.Reuser
}

type document struct {
	offset int
	parts  []part
}

// A part is literal text or, where expression is set, a ${...}.
type part struct {
	text       string
	expression *expression
	line       int
	// alone says that only white space shares its line, and indent is how much of it stands before.
	alone  bool
	indent int
	// afterHash says that it may be inside a comment.
	afterHash bool
}

// Parse finds the expressions of a template. Those in comments do not count.
func Parse(file string, source []byte) (*Template, error) {
	// clusterctl reads by lines, and ends the last one too.
	return ParseChunks(file, yamldoc.Split(strings.TrimSuffix(string(source), "\n")+"\n"))
}

// ParseChunks is Parse for some of a file's documents.
func ParseChunks(file string, chunks []yamldoc.Chunk) (*Template, error) {
	template := &Template{file: file}
	for _, chunk := range chunks {
		doc := document{offset: chunk.Offset, parts: scan(chunk)}
		doc.dropComments()
		for _, part := range doc.parts {
			if part.expression != nil && part.expression.err != nil {
				return nil, fmt.Errorf("%s:%d: %w; write $$ for a literal $", file, part.line, part.expression.err)
			}
		}
		template.documents = append(template.documents, doc)
	}
	return template, nil
}

func scan(chunk yamldoc.Chunk) []part {
	var parts []part
	source, line := chunk.Text, chunk.Offset+1
	start, lineStart, counted, hash := 0, 0, 0, false
	for at := 0; ; {
		next := strings.IndexByte(source[at:], '$')
		if next < 0 {
			return append(parts, part{text: source[start:]})
		}
		at += next
		switch {
		case strings.HasPrefix(source[at:], "$$"):
			parts = append(parts, part{text: source[start : at+1]})
			at += 2
			start = at
		case strings.HasPrefix(source[at:], "${"):
			passed := source[counted:at]
			if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
				line, lineStart, hash = line+strings.Count(passed, "\n"), counted+last+1, false
				passed = passed[last+1:]
			}
			hash = hash || strings.Contains(passed, "#")
			parsed, length := parseExpression(source[at:], 0)
			after := strings.TrimLeft(source[at+length:], " \t")
			alone := strings.TrimLeft(source[lineStart:at], " ") == "" && (after == "" || after[0] == '\n')
			parts = append(parts, part{text: source[start:at]},
				part{expression: parsed, line: line, alone: alone, indent: at - lineStart, afterHash: hash})
			counted, at = at, at+length
			start = at
		default:
			at++
		}
	}
}

// dropComments removes the expressions that the YAML parser does not see. Only it can tell a
// comment from a # in a string.
func (d *document) dropComments() {
	if !slices.ContainsFunc(d.parts, func(p part) bool { return p.afterHash }) {
		return
	}
	var probe strings.Builder
	for i, part := range d.parts {
		probe.WriteString(part.text)
		if part.expression != nil && !part.alone {
			probe.WriteString(markerOf(i))
		}
	}
	roots, err := yamldoc.Parse("", 0, []byte(probe.String()))
	if err != nil {
		return
	}
	seen := map[int]bool{}
	for _, root := range roots {
		yamldoc.Walk(root, func(node *yaml.Node) {
			for _, match := range marker.FindAllString(node.Value, -1) {
				seen[markerIndex(match)] = true
			}
		})
	}
	for i := range d.parts {
		if d.parts[i].afterHash && !seen[i] {
			d.parts[i] = part{}
		}
	}
}
