package cli

import "testing"

func TestFold(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		text  string
		width int
		want  string
	}{
		{"one two three", 0, "one two three"},
		{"one two three", 13, "one two three"},
		{"one two three\nfour", 9, "one two\nthree\nfour"},
		{"  -> one two three", 12, "  -> one two\n     three"},
		{"  -a  one two three", 14, "  -a  one two\n      three"},
		{"  --a-long-flag  one two three", 20, "  --a-long-flag\n        one two\n        three"},
		{"see https://example.com/a/long/path", 20, "see\nhttps://example.com/a/long/path"},
	} {
		if got := fold(test.text, test.width); got != test.want {
			t.Errorf("%q at %d: got %q, want %q", test.text, test.width, got, test.want)
		}
	}
}
