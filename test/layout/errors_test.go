package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestNoErrorNamesAFlag keeps flags in an error's hints, where a caller of the Go API gets the options' fields instead.
func TestNoErrorNamesAFlag(t *testing.T) {
	flag := regexp.MustCompile("(?:^|[\\s(`])(--[a-z][a-z-]+|-[a-zA-Z]\\b)")
	checked := 0
	err := filepath.WalkDir("../../pkg", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && filepath.ToSlash(path) == "../../pkg/cli":
			return fs.SkipDir
		case filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, literal := range errorLiterals(file) {
			checked++
			text, _ := strconv.Unquote(literal.Value) // it was just parsed
			if match := flag.FindStringSubmatch(text); match != nil {
				t.Errorf("%s: the error names %s; move that to a message.Hint", positions.Position(literal.Pos()), match[1])
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d messages: %v", checked, err)
	}
}

// errorLiterals returns the strings in the first argument of each errors.New and fmt.Errorf, which may be a sum of several.
func errorLiterals(file *ast.File) (literals []*ast.BasicLit) {
	for node := range ast.Preorder(file) {
		call, isCall := node.(*ast.CallExpr)
		if !isCall || types.ExprString(call.Fun) != "errors.New" && types.ExprString(call.Fun) != "fmt.Errorf" {
			continue
		}
		for part := range ast.Preorder(call.Args[0]) {
			if literal, isLiteral := part.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				literals = append(literals, literal)
			}
		}
	}
	return literals
}
