package values

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// ParseEnvFile reads a shell's assignments, with or without export, and refuses all else. As in a shell, a later line wins.
func ParseEnvFile(file string, data []byte) (Layer, error) {
	text, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	if err := CheckDecrypted(file, text); err != nil {
		return nil, err
	}
	reader := envReader{file: file, variables: map[string]Value{}}
	script, err := syntax.NewParser().Parse(bytes.NewReader(text), file)
	if err != nil {
		return nil, reader.syntaxError(err)
	}
	for i, statement := range script.Stmts {
		// A shell would cut A=host=db;password=x in two without a word.
		if i > 0 && script.Stmts[i-1].End() == statement.Pos() {
			return nil, fmt.Errorf("%s: a ; ends the value before it; put a value that has one in quotes", reader.place(statement.Pos()))
		}
		if err := reader.read(statement); err != nil {
			return nil, err
		}
	}
	return reader.layer()
}

type envReader struct {
	file string
	// variables are by their exact names, as a shell has them.
	variables map[string]Value
	// expanded counts the bytes that variables have added to values, which each line could double.
	expanded int
}

func (r *envReader) place(at syntax.Pos) Source {
	return Place(fmt.Sprintf("%s:%d", r.file, at.Line()))
}

// syntaxError keeps only the place of the parser's error, whose text may repeat a secret.
func (r *envReader) syntaxError(err error) error {
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		return r.notAssignment(parse.Pos)
	}
	if language, ok := errors.AsType[syntax.LangError](err); ok {
		return r.notAssignment(language.Pos)
	}
	return fmt.Errorf("%s: %w", r.file, err)
}

func (r *envReader) notAssignment(at syntax.Pos) error {
	return fmt.Errorf("%s: want only lines such as KEY=value or export KEY=value, with no space around the =, "+
		"quotes around a value that has a space or one of ;&|<>(), and all quotes closed; lcm runs no commands", r.place(at))
}

func (r *envReader) read(statement *syntax.Stmt) error {
	if statement.Background || statement.Negated || len(statement.Redirs) > 0 {
		return r.notAssignment(statement.Pos())
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) > 0 {
			return r.notAssignment(command.Args[0].Pos())
		}
		return r.assign(r.variables, command.Assigns)
	case *syntax.DeclClause:
		if command.Variant.Value == "export" {
			// A shell expands all arguments of export before it assigns any.
			exported := map[string]Value{}
			err := r.assign(exported, command.Args)
			maps.Copy(r.variables, exported)
			return err
		}
	}
	return r.notAssignment(statement.Pos())
}

func (r *envReader) assign(target map[string]Value, assignments []*syntax.Assign) error {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Append || assignment.Index != nil || assignment.Array != nil {
			return r.notAssignment(assignment.Pos())
		}
		key := assignment.Name.Value
		if assignment.Naked {
			// export KEY may follow KEY=value. Any other bare word is likely the rest of a value with a space.
			if _, isSet := r.variables[key]; !isSet {
				return r.notAssignment(assignment.Pos())
			}
			continue
		}
		place := r.place(assignment.Pos())
		text, err := r.expand(assignment.Value)
		if err != nil {
			return Bad(key, place, fmt.Errorf("the value of %s %w", key, err))
		}
		target[key] = Value{Key: key, Text: text, Source: place}
	}
	return nil
}

func (r *envReader) layer() (Layer, error) {
	layer := Layer{}
	for _, key := range slices.Sorted(maps.Keys(r.variables)) {
		value := r.variables[key]
		if other := layer[strings.ToUpper(key)]; other != nil && other.Text != value.Text {
			return nil, fmt.Errorf("%s: duplicate key: %s repeats %s; keep one", value.Source, key, other.Key)
		}
		layer.Put(key, value.Text, value.Source)
	}
	return layer, nil
}
