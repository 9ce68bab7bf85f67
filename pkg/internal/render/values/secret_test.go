package values

import (
	"slices"
	"testing"
)

func TestSecrets(t *testing.T) {
	const key = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n"
	for _, c := range []struct {
		key, text string
		want      []string
	}{
		{"A_PASSWORD", "x", []string{"x"}},
		{"USE_TOKEN", "true", nil},
		{"A_SECRET_NAME", "x", nil},
		{"SSH_PUBLIC_KEY_B64", "x", nil},
		{"CLOUD_CACERT_B64", "x", nil},
		{"CERT_KEY_B64", "x", []string{"x"}},
		{"PROXY", "me:word@proxy:1", []string{"word", "me:word"}},
		{"FILE", key, []string{key}},
		{"FILES", `[{"content": "{\"aadClientSecret\": \"word\"}"}]`, []string{"word"}},
		{"FILES", "# mine\n- {content: word, secret: true}\n- {content: open, secret: false}", []string{"word"}},
	} {
		if got := (Value{Key: c.key, Text: c.text}).Secrets(); !slices.Equal(got, c.want) {
			t.Errorf("%s=%s: got %q", c.key, c.text, got)
		}
	}
}
