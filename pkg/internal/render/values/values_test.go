package values

import (
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestLookup(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		variable          string
		flags, files      Layer
		env               map[string]string
		want, wantWarning string
	}{
		"unset":            {variable: "A"},
		"file in any case": {variable: "A", files: One("a", "file", Place("f:1")), want: "file"},
		"flag beats all": {
			variable: "A", flags: One("A", "flag", SetFlag), env: map[string]string{"A": "env"}, files: One("A", "file", Place("f:1")),
			want: "flag",
		},
		"environment beats a file": {
			variable: "A", env: map[string]string{"A": "env"}, files: One("A", "file", Place("f:1")),
			want: "env", wantWarning: "A from the environment overrides the value in f:1",
		},
		"environment beats the BOM": {
			variable: "A", env: map[string]string{"A": "env"}, files: One("A", "bom", FromBOM),
			want: "env", wantWarning: "A from the environment overrides the value in the BOM",
		},
		"environment agrees":            {variable: "A", env: map[string]string{"A": "x"}, files: One("A", "x", Place("f:1")), want: "x"},
		"environment beats a default":   {variable: "A", env: map[string]string{"A": "env"}, files: One("A", "x", Default), want: "env"},
		"environment's names are exact": {variable: "A", env: map[string]string{"a": "env"}},
		"workstation's variable": {
			variable: "TZ", env: map[string]string{"TZ": "UTC"}, want: "UTC",
			wantWarning: "TZ is taken from this machine's environment; pass --set TZ=... if the cluster needs another value",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var warning string
			env := func(name string) (string, bool) {
				text, isSet := tc.env[name]
				return text, isSet
			}
			set := New(tc.flags, env, tc.files, &message.Notifier{OnWarning: func(text string) { warning += text }})
			if got, isSet := set.Lookup(tc.variable); got.Text != tc.want || isSet != (tc.want != "") {
				t.Errorf("got %q (set: %t), want %q", got.Text, isSet, tc.want)
			}
			if !reflect.DeepEqual(warning, tc.wantWarning) {
				t.Errorf("got %#v, want %#v", warning, tc.wantWarning)
			}
		})
	}
}

func TestNewHidesSecrets(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		key, text, want string
	}{
		"password":          {"acme_password", "swordfish", "(hidden)"},
		"key":               {"ACME_ACCESS_KEY", "swordfish", "(hidden)"},
		"name of a secret":  {"ACME_SECRET_NAME", "swordfish", "swordfish"},
		"public key":        {"SSH_KEY", "swordfish", "swordfish"},
		"switch":            {"USE_TOKEN", "false", "false"},
		"password in a URL": {"PROXY", "http://me:swordfish@acme.example", "http://(hidden)@acme.example"},
		"URL with a port":   {"PROXY", "http://acme.example:3128", "http://acme.example:3128"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			notifier := new(message.Notifier)
			New(nil, nil, One(tc.key, tc.text, Place("f:1")), notifier)
			if got := notifier.Redact(tc.text); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
