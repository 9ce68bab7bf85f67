package message

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestForLibrary(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"give values with --set, -f FILE or the environment:", "give values with Values.Set, Values.Files or the environment:"},
		{"--set-file KEY: no such file", "Values.SetFile KEY: no such file"},
		{"its provider and plan (-i, -p) and", "its provider and plan (Infrastructure, Plan) and"},
		{"check --kubeconfig --context", "check Target.Kubeconfig Target.Context"},
		{"run `lcm management-cluster apply -i acme`", "run ApplyManagementCluster with Infrastructure acme"},
		{"--feature-gates of cluster-i, and --setting", "--feature-gates of cluster-i, and --setting"},
	} {
		if got := ForLibrary(c.text); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCommandLineText(t *testing.T) {
	err := fmt.Errorf("outer: %w", &LibraryError{Cause: errors.New("pass --plan")})
	if err.Error() != "outer: pass Plan" || CommandLineText(err) != "outer: pass --plan" {
		t.Errorf("the library sees %q, and the command line %q", err, CommandLineText(err))
	}
}

// TestEveryFlagHasAnOption reads the library's own strings, so that a new message cannot name a flag that ForLibrary lacks.
func TestEveryFlagHasAnOption(t *testing.T) {
	flag := regexp.MustCompile(`(^|[\s(])(--[a-z][a-z-]+|-[a-zA-Z]\b)`)
	// These are the arguments of other programs.
	others := regexp.MustCompile(`--feature-gates`)
	checked := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		dir := filepath.Base(filepath.Dir(path))
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || dir == "cli" || dir == "message" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			literal, isLiteral := node.(*ast.BasicLit)
			if !isLiteral || literal.Kind != token.STRING || !flag.MatchString(literal.Value[1:]) {
				continue
			}
			checked++
			text, _ := strconv.Unquote(literal.Value) // it was just parsed
			if left := flag.FindString(others.ReplaceAllString(ForLibrary(text), "")); left != "" {
				t.Errorf("%s: a caller of the API would see %q in %q; add it to optionNames", path, left, text)
			}
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d messages: %v", checked, err)
	}
}
