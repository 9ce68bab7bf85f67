// Package ytt runs ytt templates, in a bounded child process where the program allows it.
package ytt

import (
	_ "carvel.dev/ytt/pkg/yttlibraryext" // registers @ytt:toml
)

// libraryVersion is what version.require_at_least sees. A test keeps it equal to go.mod's.
const libraryVersion = "0.52.0"

// A Mark says how ytt is to read a file. The empty one leaves that to the file's extension.
type Mark string

// The marks. All but Library are the file marks of the ytt CLI.
const (
	YAMLTemplate Mark = "yaml-template"
	YAMLPlain    Mark = "yaml-plain"
	TextTemplate Mark = "text-template"
	TextPlain    Mark = "text-plain"
	Starlark     Mark = "starlark"
	Data         Mark = "data"
	Library      Mark = "library"
)

// A File is one input. Templates can reach no others.
type File struct {
	Name string
	Data []byte
	Mark Mark
}

// An Operation is what a job asks for.
type Operation int

// The operations.
const (
	// Render evaluates the templates.
	Render Operation = iota
	// Check computes the data values, and runs their validations.
	Check
	// Describe is Check, and also exports the schema.
	Describe
	// Parse only checks the templates' syntax.
	Parse
)

// A Job is one pass.
type Job struct {
	// Name says whose it is.
	Name      string
	Operation Operation
	Files     []File
	// Values is a plain YAML map of data values.
	Values         []byte
	SkipValidation bool
	// IsBuiltin says that all Files are part of lcm itself.
	IsBuiltin bool
	// Manifest, if not nil, is a JSON list of objects. They come before the templates' own documents, and are ManifestFile too.
	Manifest []byte
}

const ownLibraryName = "lcm"

// OwnLibrary is the folder of the files that templates load as @lcm:FILE.
const OwnLibrary = "_ytt_lib/" + ownLibraryName + "/"

// ManifestFile is the list of all objects, for an overlay that must look at several at once.
const ManifestFile = "lcm-manifest.json"

// A Result is a pass's outcome, with its content in JSON.
type Result struct {
	Documents []Document
	Schema    []byte
	// Notes holds lcm's own annotations in the schema, by variable.
	Notes   map[string]Note
	Values  []byte
	Invalid []Invalid
	// Read names the files that the templates opened.
	Read  []string
	Error string
}

// A Document is one rendered document, and the place of its template.
type Document struct {
	JSON  []byte
	Place string
	// Parts lists the fields that were written in another file than what holds them.
	Parts []Part
}

// A Part is a field of a document, and the place where it was written.
type Part struct {
	Path  []string
	Place string
}

// A Note is what a schema says of a variable beyond what ytt exports.
type Note struct {
	// Optional is #@lcm/optional, and DefaultWarning the text of #@lcm/default-warning.
	Optional       bool
	DefaultWarning string
	// Deprecated is the text of #@schema/deprecated, and RenamedFrom holds the names of #@lcm/renamed-from.
	Deprecated  string
	RenamedFrom []string
}

// Invalid is a data value that fails its validation.
type Invalid struct {
	Path, Message string
}
