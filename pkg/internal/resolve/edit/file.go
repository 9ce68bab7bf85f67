// Package edit edits a BOM file, and keeps its comments, order and layout.
package edit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// blankMark is a comment that stands for a blank line, which the YAML library would drop.
const blankMark = "#lcm:blank"

var (
	blankLines  = regexp.MustCompile(`\n+ *` + blankMark + `\n+`)
	compactList = regexp.MustCompile(`(?m)^( *)\w+:.*\n(?:\s*#.*\n|\s*\n)*( *)- `)
)

// A File is a BOM being edited. Nothing is written before Save.
type File struct {
	Path string
	// BOM is the content before any edit.
	BOM *bom.BOM

	// stored is nil for a file that does not exist yet.
	stored, source []byte
	document       *yaml.Node
	output         *fileset.Output
}

// Open locks and reads a BOM file. Where it does not exist, the content is initial, unless that is empty.
func Open(ctx context.Context, path, initial string) (file *File, err error) {
	output, err := fileset.OpenOutput(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("BOM: %w", err)
	}
	stored, err := fileset.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && initial != "":
		file, err = Parse(path, []byte(initial))
	case err != nil:
		err = fmt.Errorf("BOM: %w", err)
	default:
		file, err = Parse(path, stored)
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	file.stored, file.output = stored, output
	return file, nil
}

// Parse returns a File for content that is already read.
func Parse(path string, data []byte) (file *File, err error) {
	file = &File{Path: path}
	file.BOM, err = bom.Parse(path, data)
	if err != nil {
		return nil, err
	}
	file.source, err = fileset.DecodeSource(path, data)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(file.source))
	for file.document == nil || yamldoc.IsNull(file.document.Content[0]) {
		file.document = &yaml.Node{}
		if err := decoder.Decode(file.document); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	markBlankLines(file.document.Content[0], strings.Split(string(file.source), "\n"))
	return file, nil
}

func markBlankLines(node *yaml.Node, lines []string) {
	for i, child := range node.Content {
		startsLine := node.Style != yaml.FlowStyle && i > 0 && (node.Kind == yaml.SequenceNode || i%2 == 0)
		// above is the index of the line before the child and its comment. Line counts from 1.
		above := child.Line - 2
		if child.HeadComment != "" {
			above -= 1 + strings.Count(child.HeadComment, "\n")
		}
		if startsLine && above >= 0 && above < len(lines) && strings.TrimSpace(lines[above]) == "" {
			child.HeadComment = strings.TrimSuffix(blankMark+"\n"+child.HeadComment, "\n")
		}
		markBlankLines(child, lines)
	}
}

// Bytes returns the edited content, as JSON if it was JSON, and with the line ends that it had.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	repairAliases(f.document)
	if json.Valid(f.source) {
		var compact bytes.Buffer
		writeJSON(&compact, f.document.Content[0])
		if err := json.Indent(&out, append(compact.Bytes(), '\n'), "", "  "); err != nil {
			return nil, err
		}
	} else {
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if match := compactList.FindSubmatch(f.source); match != nil && len(match[1]) == len(match[2]) {
			encoder.CompactSeqIndent()
		}
		if err := errors.Join(encoder.Encode(f.document), encoder.Close()); err != nil {
			return nil, err
		}
	}
	data := blankLines.ReplaceAll(out.Bytes(), []byte("\n\n"))
	if bytes.Contains(f.stored, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data, nil
}

func writeJSON(out *bytes.Buffer, node *yaml.Node) {
	switch {
	case yamldoc.IsNull(node):
		out.WriteString("null")
	case node.Kind == yaml.ScalarNode && node.Style == 0 && node.Tag != "!!str":
		out.WriteString(node.Value) // a number or a boolean, as it was typed
	case node.Kind == yaml.ScalarNode:
		out.WriteString(yamldoc.Quote(node.Value))
	default:
		brackets, separators := "[]", ",,"
		if node.Kind == yaml.MappingNode {
			brackets, separators = "{}", ",:"
		}
		out.WriteByte(brackets[0])
		for i, child := range node.Content {
			if i > 0 {
				out.WriteByte(separators[i%2])
			}
			writeJSON(out, child)
		}
		out.WriteByte(brackets[1])
	}
}

// Save replaces the file by data. It refuses if a program that takes no lock has changed the file since it was opened.
func (f *File) Save(data []byte) error {
	if current, _ := f.output.Read(); !bytes.Equal(current, f.stored) {
		return fmt.Errorf("%s changed during the edit, and is left as it is; run the command again", f.Path)
	}
	return f.output.Write(data, false)
}

// Close lets other runs edit a file that Open returned.
func (f *File) Close() { f.output.Close() }
