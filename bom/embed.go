// Package bom holds the built-in BOM. To read BOMs, use github.com/capi-lcm/lcm/pkg/bom.
package bom

import _ "embed"

// Builtin is the BOM that `--bom builtin` names.
//
//go:embed builtin.yaml
var Builtin []byte
