package message

import "testing"

func TestRedact(t *testing.T) {
	for _, c := range []struct {
		name       string
		secrets    []string
		text, want string
	}{
		{"as it is", []string{"hunter22"}, "password hunter22.", "password (hidden)."},
		{"in base64", []string{"hunter22"}, "aHVudGVyMjI=", "(hidden)"},
		{"quoted", []string{"two\nlines"}, `"two\nlines"`, `"(hidden)"`},
		{"overlapping", []string{"abcdef", "defghi"}, "xabcdefghix", "x(hidden)x"},
		{"too short to hide", []string{"the"}, "the word", "the word"},
	} {
		var notifier Notifier
		for _, secret := range c.secrets {
			notifier.Hide(secret)
		}
		if got := notifier.Redact(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
