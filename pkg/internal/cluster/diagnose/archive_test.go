package diagnose

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
)

func TestOwnEntries(t *testing.T) {
	f := factsOf(t, sound)
	for entry, isKept := range map[string]bool{
		`I0101 "Starting workers"`:                                           true,
		`E0101 "Reconciler error" Cluster="team/demo"`:                       true,
		`{"msg":"failed","Machine":{"name":"w","namespace":"team"}}`:         true,
		"E0101 \"failed\" err=<\n\tsecond line\n > Cluster=\"team/demo\"":    true,
		"E0101 \"failed\" err=<\n\tsecond line\n > Cluster=\"team/another\"": false,
		`I0101 "Created" Cluster="team/demo" Secret="team/w-1"`:              true,
		`E0101 "Reconciler error" Cluster="team/demo-2"`:                     false,
		`E0101 "Reconciler error" Cluster="other/demo"`:                      false,
	} {
		if got := string(f.ownEntries(entry + "\n")); (got == entry+"\n") != isKept || !isKept && got != "" {
			t.Errorf("%s: got %q", entry, got)
		}
	}
	const own = `"failed" Cluster="team/demo"` + "\n"
	if got := string(f.ownEntries(own + strings.Repeat("noise\n", 3*keptEntries))); got != own+strings.Repeat("noise\n", keptEntries) {
		t.Errorf("a flood leaves %d bytes", len(got))
	}
}

func TestRedactKeepsAChainOfErrors(t *testing.T) {
	const chain = `failed to get token: failed to read secret: Secret "a" not found`
	if got := factsOf(t, sound).redact(chain); got != chain {
		t.Errorf("got %q", got)
	}
}

func TestNothingRevealsASecret(t *testing.T) {
	const token = "abcdef.0123456789abcdef"
	said := []string{
		"login failed for planted-in-a-secret", "sent " + base64.StdEncoding.EncodeToString([]byte("planted-in-a-secret")),
		"the key planted-in-a-profile is wrong", "kubeadm join --discovery " + token, "dial https://me:planted-in-a-url@host.test",
		`body=\"{\\\"password\\\":\\\"planted-in-json\\\"}\"`, "--token planted-in-a-flag",
		`-----BEGIN PRIVATE KEY-----\nplantedInAKey\n-----END PRIVATE KEY-----`,
	}
	for _, text := range said {
		f := factsOf(t, sound, noNode, `AcmeMachine/w status {failureMessage: "`+text+`"}`,
			`AcmeConfig/w status {conditions: [{type: Ready, status: "False", message: "`+text+`"}]}`,
			"AcmeConfig/w spec {files: [{content: planted-in-a-file}], userData: planted-in-user-data,"+
				" token: planted-in-a-field, join: "+token+"}",
			"AcmeConfig/w metadata.annotations {kubectl.kubernetes.io/last-applied-configuration: planted-in-an-annotation}")
		f.hideSecret(parse(t, `{apiVersion: v1, kind: Secret, metadata: {name: a},
  stringData: {a: planted-in-a-secret, b: "[default]\naws_secret_access_key = planted-in-a-profile"}}`)[0])
		objects, err := f.encode(f.objects)
		if err != nil || !strings.Contains(string(objects), "kind: AcmeConfig") {
			t.Fatal(err, string(objects))
		}
		failure := f.named("AcmeMachine/w").Text("status", "failureMessage")
		for place, shown := range map[string]string{
			"objects": string(objects), "evidence": f.judgeAfter(time.Hour).Findings[0].Evidence,
			"log": string(f.ownEntries(failure + "\n")), "quoted log": string(f.ownEntries(text + "\n")),
		} {
			if strings.Contains(shown, "planted") || strings.Contains(shown, token) || strings.Contains(shown, "cGxhbnRlZC") {
				t.Errorf("%s: the %s reveals it:\n%.300s", text, place, shown)
			}
		}
	}
}
