package values

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// These errors go on from "the value of KEY".
var (
	errNeedsShell = errors.New("has a $, ` or ~ that only a shell can expand; " +
		"put it in single quotes if it is text, or else source the file, since lcm reads the environment")
	errBareJSON  = errors.New("is JSON outside quotes, whose own quotes a shell would drop; put the value in single quotes")
	errBackslash = errors.New("has a backslash outside quotes, which a shell would drop; put the value in single quotes")
)

// idleBackslash matches a backslash before a letter or digit. It escapes nothing, so it was meant as text, as in CORP\admin.
var idleBackslash = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*\\[\pL\d_]`)

// expand returns what a shell assigns for a word. It refuses one whose value depends on more than the file.
func (r *envReader) expand(word *syntax.Word) (string, error) {
	if word == nil {
		return "", nil
	}
	if isBareJSON(word) {
		return "", errBareJSON
	}
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return r.variables[name].Text })}
	var text strings.Builder
	for i, part := range word.Parts {
		if err := r.checkPart(part); err != nil {
			return "", err
		}
		var expanded string
		var err error
		if bare, isBare := part.(*syntax.Lit); isBare {
			expanded, err = expandBare(bare, i == 0)
		} else {
			expanded, err = expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{part}})
		}
		if err != nil {
			return "", err
		}
		text.WriteString(expanded)
	}
	return text.String(), nil
}

// isBareJSON reports whether a word starts as a JSON object or a list of them does, with {" or [{".
func isBareJSON(word *syntax.Word) bool {
	if len(word.Parts) < 2 {
		return false
	}
	start, isBare := word.Parts[0].(*syntax.Lit)
	_, isQuoted := word.Parts[1].(*syntax.DblQuoted)
	return isBare && isQuoted && strings.TrimLeft(start.Value, "[") == "{"
}

// checkPart allows only text, and $KEY or ${KEY} for a key of an earlier line.
func (r *envReader) checkPart(part syntax.WordPart) error {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return nil
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			if err := r.checkPart(inner); err != nil {
				return err
			}
		}
		return nil
	case *syntax.ParamExp:
		if part.Param == nil {
			return errNeedsShell
		}
		earlier, isSet := r.variables[part.Param.Value]
		hasOperator := part.Excl || part.Length || part.Width || part.Index != nil || part.Slice != nil || part.Repl != nil ||
			part.Names != 0 || part.Exp != nil
		if !isSet || hasOperator {
			return errNeedsShell
		}
		r.expanded += len(earlier.Text)
		if r.expanded > fileset.MaxFileSize {
			return fmt.Errorf("expands the file past the limit of %d MiB", fileset.MaxFileSize>>20)
		}
		return nil
	}
	return errNeedsShell
}

// expandBare returns the text of a part outside quotes.
func expandBare(part *syntax.Lit, isFirst bool) (string, error) {
	switch {
	case isFirst && strings.HasPrefix(part.Value, "~"), strings.Contains(part.Value, ":~"):
		return "", errNeedsShell
	case !strings.Contains(part.Value, `\`):
		return part.Value, nil
	case idleBackslash.MatchString(part.Value):
		return "", errBackslash
	}
	// expand.Literal would keep the backslashes. Fields removes them, but it also expands {a,b}, which an assignment does not.
	// The empty quotes keep it from taking a ~ for the start of the word.
	fields, err := expand.Fields(new(expand.Config), &syntax.Word{Parts: []syntax.WordPart{new(syntax.SglQuoted), part}})
	if err != nil || len(fields) != 1 {
		return "", errBackslash
	}
	return fields[0], nil
}
