package secret

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"slices"
	"testing"
)

func TestIn(t *testing.T) {
	const key = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n"
	const manifest = "kind: A\n---\nkind: Secret\ndata: {a: YQ==}\n"
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(key))
	_ = writer.Close()
	encoded, packed := base64.StdEncoding.EncodeToString([]byte("password=word")), base64.StdEncoding.EncodeToString(zipped.Bytes())
	for text, want := range map[string][]string{
		"http://me:p%40@proxy:1":            {"p%40", "me:p@"},
		"me:word@proxy:1":                   {"word", "me:word"},
		manifest:                            {manifest},
		"data: {a: b}\nref: {kind: Secret}": nil,
		"kind: Secret\nstringData: {a: ''}": nil,
		"app:v1@sha256:00":                  nil,
		"http://$USER:$PASS@a":              nil,

		"a=1;client-secret=word;token-auth-file=/a;use-token=true": {"word"},
		`[{"name": "a", "password": "a b"}, {"token": 1234}]`:      {"a b", "1234"},
		`{"aadClientSecret":"word"}`:                               {"word"},
		"--token word --use-token --other":                         {"word"},
		"password: word\nsecret:\n  name: a":                       {"word"},
		"password: |\n  word\n":                                    {"word"},
		"password = 'a b'\naws_secret_access_key = word":           {"a b", "word"},
		`Authorization = "Basic d29yZA=="`:                         {"d29yZA=="},
		`{"auths": {"a": {"auth": "d29yZA=="}}}`:                   {"d29yZA=="},

		"TOKEN=$(curl a)\npassword=\"${WORD}\"\nsecret: $WORD\nprivate_key: /etc/a.pem\nPermitEmptyPassword: no": nil,
		"inject-ca-from-secret: web/web-ca\ntoken: __TOKEN__":                                                    nil,
		"if token == 1; password: ''":              nil,
		"starts with -----BEGIN PRIVATE KEY-----.": nil,
		key: {key}, encoded: {encoded}, packed: {packed},
	} {
		if got := In(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestHashNeverChanges(t *testing.T) {
	if got := Hash([]byte("word"), "salt"); got != "d5c1b2f7b6762a31bd7addf97f4cf733" {
		t.Errorf("got %s", got)
	}
}
