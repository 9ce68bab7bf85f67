package contract

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// The names are a released format: another hash replaces the machines of every cluster in a Git repository.
func TestHashedNames(t *testing.T) {
	long := strings.Repeat("a", 53)
	for name, want := range map[string]string{"cp": "cp-92c35803", long + "-tail": long + "-92c35803"} {
		objects := parse(t, edited(t, plain, "Template/cp => Template/"+name+"; Template, name: cp => Template, name: "+name)...)
		if HashTemplates(objects, nil); objects[2].GetName() != want {
			t.Errorf("got %s, want %s", objects[2].GetName(), want)
		}
	}
}

func TestHashTemplates(t *testing.T) {
	const config, machines = "BootConfigTemplate/md", "AcmeMachineTemplate/md"
	twice := "cp: 0 => infrastructureRef: " + ref("AcmeMachineTemplate/cp")
	stated := Traits{"AcmeMachineTemplate": {DerivedSecrets: []string{"-cloud"}}}
	for _, c := range []struct {
		name          string
		documents     []string
		traits        Traits
		given, change string
		// want lists the objects that the change gives another name.
		want string
	}{
		{"a control plane's image", plain, nil, "", "image: one => image: two", "AcmeMachineTemplate/cp"},
		{"a control plane with both fields", plain, nil, twice, "image: one => image: two", "AcmeMachineTemplate/cp"},
		{"a derived Secret", plain, nil, "", "small => big", machines + " " + config},
		{"a nested template", plain, nil, "", "blue => red", machines + " AcmeDataTemplate/data " + config},
		{
			"a Secret of the manifest",
			plain, nil, "BootConfig/mp => Secret/md-acme-json; Config, name: mp => Config", "small => big", machines,
		},
		{"a Secret that the bundle states", plain, stated, "md-acme-json => md-cloud", "small => big", machines + " " + config},
		{"a Secret that it does not", plain, stated, "", "small => big", machines},
		{"a pool's config", plain, nil, "", "ntp: a => ntp: b", "BootConfig/mp"},
		{"a pool's infrastructure", plain, nil, "", "disk: 10 => disk: 20", ""},
		{"a class's nested template", classy, nil, "", "blue => red", machines + " AcmeDataTemplate/data"},
	} {
		documents := edited(t, c.documents, c.given)
		first, before, after := parse(t, documents...), parse(t, documents...), parse(t, edited(t, documents, c.change)...)
		HashTemplates(before, c.traits)
		HashTemplates(after, c.traits)
		var got []string
		for i, object := range after {
			if object.GetName() != before[i].GetName() {
				got = append(got, first[i].String())
			}
			// Each mention of one of the objects is still of that object.
			for _, mention := range Mentions(first[i]) {
				for j, target := range first {
					if mention.Names(target.Key()) && object.Text(mention.Path...) != after[j].GetName() {
						t.Errorf("%s: %s has lost %s at %s", c.name, object, after[j], mention.Path)
					}
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestHashTemplatesDropsGeneratedFields(t *testing.T) {
	for key, want := range map[string]any{"''": nil, "given": "given"} {
		documents := edited(t, plain, "image: one => key: "+key)
		without, with := parse(t, documents...), parse(t, documents...)
		HashTemplates(without, nil)
		HashTemplates(with, Traits{"AcmeMachineTemplate": {GeneratedFields: []string{"spec.key"}}})
		if at(with[2], "spec.key") != want || with[2].GetName() != without[2].GetName() {
			t.Errorf("%s: got %v, and without the traits %s", key, with[2].Object, without[2])
		}
	}
}

func TestIsNamedAfter(t *testing.T) {
	for name, want := range map[string]bool{
		"md": true, "md-0123abcd": true, "md-0123ab": true, "md-0": false, "md-workers": false, "md-0-0123abcd": false, "other": false,
	} {
		if IsNamedAfter(name, "md") != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestIsDerived(t *testing.T) {
	for secret, want := range map[string]bool{"md-acme-json": true, "md-0123abcd-acme-json": false, "mdx-json": false, "md-ca": false} {
		if (Traits{}).IsDerived(secret, manifest.Key{Name: "md"}) != want {
			t.Errorf("%s: want %v", secret, want)
		}
	}
}
