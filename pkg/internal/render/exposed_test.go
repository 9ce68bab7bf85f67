package render

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func TestExposures(t *testing.T) {
	used := values.One("A_PASSWORD", "hunter-2", values.SetFlag).Over(values.One("B_PASSWORD", "default", values.SetFlag))
	for spec, want := range map[string]string{
		"{command: [login hunter-2]}":                          "spec.command[0] A_PASSWORD",
		"{content: bG9naW4gaHVudGVyLTI=}":                      "spec.content A_PASSWORD",
		"{content: 'password=other'}":                          "spec.content",
		"{proxy: 'http://me:word@proxy'}":                      "spec.proxy",
		"{flags: [{name: oidc-client-secret, value: word}]}":   "spec.flags[0].value",
		"{flags: {oidc-client-secret: word}}":                  "spec.flags.oidc-client-secret",
		"{network: default}":                                   "",
		"{secretName: hunter-2, pullSecret: mine}":             "",
		"{secretRef: {key: {token: hcloud}}}":                  "",
		"{command: ['login --token $TOKEN'], useToken: 'yes'}": "",
	} {
		objects, err := manifest.Parse("", []byte("{apiVersion: a/v1, kind: Site, spec: "+spec+"}\n---\n"+
			"{apiVersion: v1, kind: Secret, stringData: {password: hunter-2}}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, found := range Exposures(objects, used) {
			got += found.Path.String() + " " + found.Variable
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
