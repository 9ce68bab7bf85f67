package validate

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestHideSecrets(t *testing.T) {
	t.Parallel()
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
	for _, test := range []struct {
		spec, text string
		isHidden   bool
	}{
		{`files: [{content: "-----BEGIN PRIVATE KEY-----\n` + keyLine + `\n"}]`, keyLine, true},
		{`files: [{content: "user=me\npassword=hunter2\n"}]`, "hunter2", true},
		{`commands: ["curl -x http://me:hunter2@proxy:3128 a"]`, "hunter2", true},
		{`extraArgs: [{name: client-secret, value: two words}]`, "two words", true},
		{`extraArgs: [{name: "password=hunter2", value: ""}]`, "hunter2", true},
		{`extraArgs: {client-secret: hunter2}`, "hunter2", true},
		{`extraArgs: {"password=hunter2": ""}`, "hunter2", true},
		{`extraArgs: [{name: token-auth-file, value: /etc/tokens}]`, "/etc/tokens", false},
		{`extraArgs: [{name: use-token, value: "true"}]`, "true", false},
		{`contentFrom: {secret: {name: login}}`, "login", false},
	} {
		notifier := new(message.Notifier)
		HideSecrets(parse(t, "{apiVersion: a.io/v1, kind: A, spec: {"+test.spec+"}}"), notifier)
		got := NewReport([]Finding{{Field: test.text, Message: test.text, Fix: test.text}}, On, notifier).Findings[0]
		want := test.text
		if test.isHidden {
			want = message.Hidden
		}
		if got != (Finding{Field: want, Message: want, Fix: want}) {
			t.Errorf("%s: got %+v, want %q in each field", test.spec, got, want)
		}
	}
}
