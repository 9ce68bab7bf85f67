package pools

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

const referents = `
---
{apiVersion: acme.example/v1, kind: AcmeDataTemplate, metadata: {name: data}, spec: {network: NETWORK, secretName: login}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: USER}}
---
{apiVersion: acme.example/v1, kind: AcmeMachineTemplate, metadata: {name: demo-md-0-base}, spec: {rack: RACK}}`

func TestReferents(t *testing.T) {
	const mentions = "size: SIZE, dataTemplate: {name: data}, machineTemplateRef: {name: demo-md-0-base}"
	// want lists what the pool's machine template reaches.
	for _, c := range []struct{ pool, values, want string }{
		{"gpu", "SIZE: big", "data demo-md-0-base login"},
		{"gpu", "NETWORK: red", "demo-gpu demo-md-0-base login"},
		{"gpu", "USER: other", "demo-gpu demo-md-0-base demo-gpu-secret"},
		{"gpu", "RACK: top", "data demo-gpu-1 login"},
		{"md-0-big", "RACK: top", "data demo-md-0-big-1 login"},
	} {
		for _, plan := range []string{plainPlan, classPlan} {
			render := func(layer values.Layer) ([]*manifest.Object, error) {
				text := strings.Replace(plan, "size: SIZE", mentions, 1) + referents
				for key, value := range layer {
					text = strings.ReplaceAll(text, key, value.Text)
				}
				return manifest.Parse("plan", []byte(text), nil)
			}
			base, err := render(nil)
			list, listErr := Parse(values.Value{Text: "[{name: " + c.pool + ", values: {" + c.values + "}}]"})
			if err != nil || listErr != nil {
				t.Fatal(err, listErr)
			}
			objects, err := Add(planOf(t, base, render), list)
			if err != nil {
				t.Fatalf("%+v: %v", c, err)
			}
			for from, want := range map[string]string{"demo-" + c.pool: c.want, "demo-md-0": "data demo-md-0-base login"} {
				names, content := reached(objects, from)
				hasValue := strings.Contains(content, strings.Fields(c.values)[1]+`"`)
				if names != want || hasValue != (from != "demo-md-0") {
					t.Errorf("%+v: %s reaches %s: %s", c, from, names, content)
				}
			}
		}
	}
}

// reached returns the names of the objects that a machine template leads to, and the content of all that.
func reached(objects []*manifest.Object, template string) (names, content string) {
	index, found := manifest.NewIndex(objects), []*manifest.Object{first(objects, "AcmeMachineTemplate", template)}
	for i := 0; i < len(found); i++ {
		data, _ := manifest.New(map[string]any{"spec": found[i].Object["spec"], "data": found[i].Object["stringData"]}).MarshalJSON()
		content += string(data)
		for _, mention := range contract.Mentions(found[i]) {
			for _, key := range mention.Among(index) {
				if !slices.Contains(found, index[key]) {
					found, names = append(found, index[key]), names+" "+key.Name
				}
			}
		}
	}
	return strings.TrimSpace(names), content
}
