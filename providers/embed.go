// Package providers holds the built-in bundles.
package providers

import "embed"

// FS has a folder for each bundle that a builtin:// source can name.
//
//go:embed */*
var FS embed.FS
