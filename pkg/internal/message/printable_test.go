package message

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\nc é":                       "a\tb\nc é",
		"\x1b[2J\u009b\r\u202e":             `\x1b[2J\u009b\r\u202e`,
		`Get "https://a/b?sig=1&c=2": gone`: `Get "https://a/b?(hidden)": gone`,
		"http://me:word@proxy:1":            "http://me:(hidden)@proxy:1",
		"oci://host:5000/a:v1@sha256:00":    "oci://host:5000/a:v1@sha256:00",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
