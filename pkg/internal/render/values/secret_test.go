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
		{"PROXY", "http://me:p%40@proxy:1", []string{"p%40", "me:p@"}},
		{"PROXY", "me:word@proxy:1", []string{"word", "me:word"}},
		{"IMAGE", "app:v1@sha256:00", nil},
		{"FLAGS", "a=1;client-secret=word;token-auth-file=/a;use-token=true", []string{"word"}},
		{"USERS", `[{"name": "a", "password": "a b"}, {"token": 1234}]`, []string{"a b", "1234"}},
		{"FLAGS", "--token word --use-token --other", []string{"word"}},
		{"CONFIG", "password: word\nsecret:\n  name: a", []string{"word"}},
		{"FILE", key, []string{key}},
		{"HINT", "starts with -----BEGIN PRIVATE KEY-----.", nil},
	} {
		if got := (Value{Key: c.key, Text: c.text}).Secrets(); !slices.Equal(got, c.want) {
			t.Errorf("%s=%s: got %q", c.key, c.text, got)
		}
	}
}
