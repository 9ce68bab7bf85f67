// Package yamldoc reads YAML and JSON as nodes, which keep positions and scalars as they were typed.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var (
	errorLine = regexp.MustCompile(`^(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?`)
	// quotedInput matches the parts of the parser's messages that repeat the input, which may be a secret.
	quotedInput = regexp.MustCompile("( `[^`]*`)|( '.*' referenced)")
	jsonString  = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// Read returns the root of each document of a file that has content.
func Read(file string, data []byte) ([]*yaml.Node, error) {
	source, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	return Parse(file, 0, source)
}

// Parse is Read for decoded text that starts offset lines into its file.
func Parse(file string, offset int, source []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(portableJSON(source)))
	var roots []*yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return withinBudget(file, source, roots)
		}
		if err != nil {
			if spaceErr := oddSpace(file, offset, source); spaceErr != nil {
				return nil, spaceErr
			}
			return nil, locate(file, offset, err)
		}
		if root := document.Content[0]; !IsNull(root) {
			if offset > 0 {
				Walk(root, func(node *yaml.Node) { node.Line += offset })
			}
			roots = append(roots, root)
		}
	}
}

func withinBudget(file string, source []byte, roots []*yaml.Node) ([]*yaml.Node, error) {
	if bytes.IndexByte(source, '&') < 0 {
		return roots, nil
	}
	if err := new(Budget).Spend(file, roots); err != nil {
		return nil, err
	}
	return roots, nil
}

// portableJSON rewrites what JSON allows and the YAML parser does not: tabs, and in strings
// surrogate pairs and raw control characters.
func portableJSON(source []byte) []byte {
	if !json.Valid(source) {
		return source
	}
	return jsonString.ReplaceAllFunc(bytes.ReplaceAll(source, []byte("\t"), []byte(" ")), func(quoted []byte) []byte {
		var content string
		_ = json.Unmarshal(quoted, &content) // the whole is valid
		return []byte(Quote(content))
	})
}

// locate rewords an error of the YAML library as FILE:LINE: MESSAGE.
func locate(file string, offset int, err error) error {
	match := errorLine.FindStringSubmatch(err.Error())
	message := quotedInput.ReplaceAllString(err.Error()[len(match[0]):], "")
	for start, hint := range map[string]string{
		"unknown anchor":               "; quote a value that starts with *, and keep an alias in the document of its anchor",
		"found character that cannot":  "; indent with spaces, not tabs, and quote a value that starts with @, % or `",
		"could not find expected ':'":  "; put a space after a key's colon",
		"mapping values are not allow": "; put a space after each key's colon, indent keys alike, and quote a value that has a colon",
		"control characters are not a": "; if the file is UTF-16, save it with a byte order mark, or as UTF-8",
	} {
		if strings.HasPrefix(message, start) {
			message += hint
		}
	}
	// The parser leaves the number out for the first line.
	line, _ := strconv.Atoi(match[1])
	if line == 0 && strings.HasPrefix(message, "unknown anchor") {
		return fmt.Errorf("%s: %s", file, message)
	}
	return fmt.Errorf("%s:%d: %s", file, offset+max(line, 1), message)
}
