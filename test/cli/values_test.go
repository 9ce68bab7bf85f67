package cli_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const acme = "fixtures/infrastructure-acme/v1.0.0/"

// slots gives an AcmeCluster's spec the lines, and returns that spec and stderr for a values file.
func slots(t *testing.T, lines, values string, args ...string) (any, string) {
	t.Helper()
	user := newUser(t)
	user.Write(acme+"cluster-template.yaml",
		"apiVersion: infrastructure.cluster.x-k8s.io/v1\nkind: AcmeCluster\nmetadata: {name: a}\nspec:\n  "+
			strings.ReplaceAll(strings.ReplaceAll(lines, "\n", "\n  "), "  ^", "")+"\n")
	file := user.Write("values.yaml", values)
	result := user.LCM(append([]string{"cluster", "generate", "demo", "--validate", "off", "-f", file}, args...)...)
	return harness.Objects(t, result.Stdout)[0].Object["spec"], result.Stderr
}

func TestSlots(t *testing.T) {
	t.Parallel()
	// In a template, ^ stands for a line's first column. want is the spec, in JSON.
	for _, test := range []struct{ template, values, want, warning string }{
		{template: `region: ${P}`, values: `P: "@abc"`, want: `{"region": "@abc"}`},
		{template: `region: ${P}`, values: `P: "!abc #d"`, want: `{"region": "!abc #d"}`},
		{template: `region: ${P}`, values: `P: 1.30`, want: `{"region": "1.30"}`},
		{template: `region: ${P}`, values: `P: 0123`, want: `{"region": "0123"}`},
		{template: `region: ${P}`, values: `p: no`, want: `{"region": "no"}`},
		{template: `region: ${ P }-x`, values: `P: "a\nb: c"`, want: `{"region": "a\nb: c-x"}`},
		{template: `region: ${P}`, values: `P: ""`, want: `{"region": null}`},
		{template: `region: ${P}`, values: `P: '"a"'`, want: `{"region": "a"}`, warning: "quotes around the value of P are dropped"},
		{template: "region:\n  ${P}", values: `P: "a: b"`, want: `{"region": "a: b"}`},
		{template: `region: "${P}"`, values: `P: 'corp\tom"'`, want: `{"region": "corp\\tom\""}`},
		{template: `region: "a\t${P:=b\tc}"`, want: `{"region": "a\tb\tc"}`},
		{template: `region: ${P:=""}`, want: `{"region": ""}`},
		{template: `region: ${P:=${Q}-x}`, values: `Q: "#"`, want: `{"region": "#-x"}`},
		{template: `region: ${P%.*}/${P#v}/${P:0:2}/$${P}`, values: `P: v1.30.2`, want: `{"region": "v1.30/1.30.2/v1/${P}"}`},
		{template: `region: a # ${X} ${not valid`, want: `{"region": "a"}`},
		{template: `region: "a # ${P}"`, values: `P: b`, want: `{"region": "a # b"}`},
		{template: `size: ${WORKER_MACHINE_COUNT:=3}`, want: `{"size": 3}`},
		{template: `size: ${P}`, values: `P: "7"`, want: `{"size": 7}`},
		{template: `surge: ${P}`, values: `P: 7`, want: `{"surge": 7}`},
		{template: `surge: ${P}`, values: `P: 0.50`, want: `{"surge": "0.50"}`},
		{template: `keys: ${P}`, values: "P:\n- 1.30\n- no\n- a, b", want: `{"keys": ["1.30", "no", "a, b"]}`},
		{template: `keys: ${P:=["a"]}`, want: `{"keys": ["a"]}`},
		{template: `keys: [${P}]`, values: `P: '"a", b'`, want: `{"keys": ["a", "b"]}`},
		{template: `keys: [z, ${P}]`, values: `P: [a, b]`, want: `{"keys": ["z", "a", "b"]}`},
		{template: `keys: [${P}]`, values: `P: ""`, want: `{"keys": []}`},
		{template: "keys:\n- ${P}", values: `P: [a, b]`, want: `{"keys": ["a", "b"]}`},
		{template: `tags: ${P}`, values: "P: {Key: 1}", want: `{"tags": {"Key": "1"}}`},
		{template: "tags:\n  ${P}: x", values: `P: "a: b"`, want: `{"tags": {"a: b": "x"}}`},
		{template: "tags:\n  ${P/#arn/role: arn}", values: `P: "arn:aws:1"`, want: `{"tags": {"role": "arn:aws:1"}}`},
		{template: "tags:\n  ${P/#arn/role: arn}", want: `{"tags": null}`},
		{template: "tags:\n  a: b\n  ${P}", values: `P: "c: d\ne: f"`, want: `{"tags": {"a": "b", "c": "d", "e": "f"}}`},
		{template: "tags:\n  ${P}\n  ${Q}", values: `{P: "a: b", Q: {c: d}}`, want: `{"tags": {"a": "b", "c": "d"}}`},
		{template: "region: a\n^${P}", values: `P: "  size: 2\n  limit: 3"`, want: `{"region": "a", "size": 2, "limit": 3}`},
		{template: "extra:\n  a: ${A}\n  b: ${B}\n  c: ${C}\n  d: ${D}\n  e: ${E}",
			values: `{A: 12, B: 012, C: "true", D: "[1]", E: "x: y"}`,
			want:   `{"extra": {"a": 12, "b": "012", "c": true, "d": [1], "e": "x: y"}}`},
		{template: "region: |\n  x=\"${P}\"", values: `P: 'a"b'`, want: `{"region": "x=\"a\"b\"\n"}`,
			warning: "goes unescaped between quotes"},
		{template: "region: a\nregion: b", want: `{"region": "b"}`, warning: `cluster-template.yaml:6: duplicate key "region"`},
		{template: `region: ${REGION:=a}`, values: `REGOIN: b`, want: `{"region": "a"}`,
			warning: `REGOIN is not used by anything; did you mean "REGION"?`},
		{template: `region: ${LANG}`, values: "LANG: a\nproviders: [{name: x}]", want: `{"region": "a"}`,
			warning: "providers is a setting of clusterctl"},
	} {
		t.Run(test.template, func(t *testing.T) {
			t.Parallel()
			got, stderr := slots(t, test.template, test.values)
			want := harness.Objects(t, `{"spec": `+test.want+"}")[0].Object["spec"]
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("with %s (-want +got):\n%s", test.values, diff)
			}
			if harness.Contains(t, stderr, test.warning); test.warning == "" && stderr != "" {
				t.Errorf("unexpected warning: %s", stderr)
			}
		})
	}
}

func TestRefusedValues(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ slot, values, want string }{
		{"region: ${P:?need}", "", "P (infrastructure-acme): need"},
		{"region: ${P:?need}", `P: ""`, "P is not set: need"},
		{"region: ${P:=}", "", "missing 1 required variable"},
		{"region: ${P$Q}", "", "cluster-template.yaml:1: malformed"},
		{"region: ${P}", "P: a\np: b", "values.yaml:2: duplicate key: p repeats P on line 1"},
		{"region: ${P}", "P: &hunter2 rest", "put the value in quotes"},
		{"region: ${P}", "P: @hunter2", "quote a value that starts with @"},
		{"region: ${P}", "P: !hunter2", "put the value in quotes"},
		{"region: ${P}", "P: *hunter2", "quote a value that starts with *"},
		{"region: ${P}", "P=hunter2", "not KEY=value"},
		{"keys: ${P}", `P: "[hunter2"`, "the value of P is not valid YAML"},
		{`tier: "${PASSWORD}"`, "PASSWORD: hunter2", "unsupported value"},
	} {
		user := newUser(t)
		user.Write(acme+"cluster-template.yaml",
			"spec: {"+test.slot+" }\napiVersion: infrastructure.cluster.x-k8s.io/v1\nkind: AcmeCluster\nmetadata: {name: a}\n")
		result := user.Refused(test.want, "cluster", "generate", "demo", "-f", user.Write("values.yaml", test.values))
		if strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("the message holds the value: %s", result.Stderr)
		}
	}
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	user := newUser(t).With("HTTP_PROXY=http://127.0.0.1:1", "acme_region=lower", "NAMESPACE=ambient")
	user.Write(acme+"cluster-template.yaml",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: ${HTTP_PROXY}\n  b: ${ACME_REGION:=exact}\n")
	result := user.LCM("cluster", "generate", "demo")
	harness.Contains(t, result.Stdout, "a: http://127.0.0.1:1", "b: exact", "namespace: default")
	harness.Contains(t, result.Stderr, "HTTP_PROXY is taken from this machine's environment")
}

// awkward returns seeded strings made of all that YAML, envsubst and ytt give a meaning.
func awkward(count int) []string {
	pieces := []string{
		`"`, `'`, `\`, `\n`, "\n", "\r", "\r\n", "\t", " ", "  ", ": ", ":", " #", "#", "#@ ",
		"- ", "-", "---", "...", "? ", "[", "]", "{", "}", ",",
		"&a", "*a", "!", "!!int ", "|", ">", "%", "@", "`", "$", "$$", "${P}", "(@= 1 @)",
		"<<", "=", "~", "null", "true", "no", "y", "0123", "1.30", "1e3", "0x1F",
		"1_000", "12:30", "2001-01-01", ".inf", "a", "word", "é", "😀",
		"\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd",
	}
	random := rand.New(rand.NewPCG(1, 2))
	all := append([]string{}, pieces...)
	for len(all) < count {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		all = append(all, text)
	}
	return all
}

// TestAnyStringArrives is the property that no value can break out of a string slot, or change in it.
func TestAnyStringArrives(t *testing.T) {
	t.Parallel()
	const document = `---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: AcmeCluster
metadata: {name: nNUMBER}
spec:
  region: a
  tags:
    bare: ${VNUMBER}
    inside: x${VNUMBER}x
    double: "${VNUMBER}"
    single: '${VNUMBER}'
    literal: |-
      ${VNUMBER}
    folded: >-
      ${VNUMBER}
    payload: |
      double: "${VNUMBER}"
      single: '${VNUMBER}'
      nested: |
        {"json": "${VNUMBER}"}
  keys:
  - "${VNUMBER}"
`
	user, texts, given := newUser(t), awkward(400), map[string]string{}
	var template, schema, plan strings.Builder
	for i, text := range texts {
		given[fmt.Sprint("V", i)] = text
		template.WriteString(strings.ReplaceAll(document, "NUMBER", fmt.Sprint(i)))
		fmt.Fprintf(&schema, "V%d: \"\"\n", i)
		fmt.Fprintf(&plan, "  v%d: #@ data.values.V%[1]d\n", i)
	}
	user.Write(acme+"cluster-template.yaml", template.String())
	user.Write(acme+"schema.yaml", "#@data/values-schema\n---\n"+schema.String())
	user.Write(acme+"plans/ytt/a.yaml",
		"#@ load(\"@ytt:data\", \"data\")\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"+plan.String())
	generate := []string{"cluster", "generate", "demo", "-f", user.Write("values.json", string(harness.Must(json.Marshal(given))(t))),
		"--overlay", user.Write("nothing.yaml", "#@ x = 1\n")}

	fromPlan := harness.Objects(t, user.LCM(append(generate, "-p", "ytt")...).Stdout)[0].Object
	objects := harness.Objects(t, user.LCM(generate...).Stdout)
	for i, text := range texts {
		spec := objects[i].Object["spec"]
		var payload struct{ Double, Single, Nested string }
		var nested struct{ JSON string }
		harness.Check(t, yaml.Unmarshal([]byte(harness.At(spec, "tags.payload").(string)), &payload))
		harness.Check(t, json.Unmarshal([]byte(payload.Nested), &nested))
		got := map[string]any{"ytt": harness.At(fromPlan, fmt.Sprint("data.v", i)), "item": harness.At(spec, "keys.0"),
			"inside":         strings.TrimSuffix(strings.TrimPrefix(harness.At(spec, "tags.inside").(string), "x"), "x"),
			"payload double": payload.Double, "payload single": payload.Single, "nested JSON": nested.JSON}
		for _, slot := range []string{"bare", "double", "single", "literal", "folded"} {
			got[slot] = harness.At(spec, "tags."+slot)
		}
		if len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`) {
			delete(got, "bare")
		}
		for slot, value := range got {
			if value != text {
				t.Errorf("%s slot: got %q, want %q", slot, value, text)
			}
		}
	}
}

func TestSchemaTypesValues(t *testing.T) {
	t.Parallel()
	user := newUser(t).With("FLAG=false", "TEXT=0123")
	user.Write(acme+"schema.yaml",
		"#@data/values-schema\n---\nFLAG: true\nTEXT: ''\nCOUNT: 1\nRATIO: 0.5\nNAMES: ['']\nZONES: [{name: '', size: 0}]\n")
	user.Write(acme+"plans/ytt/a.yaml", "#@ load(\"@ytt:data\", \"data\")\n"+
		"apiVersion: example.com/v1\nkind: Echo\nmetadata: {name: a, namespace: a}\nspec: #@ data.values\n")
	file := user.Write("values.yaml", "COUNT: '08'\nzones:\n- {Name: 1.30, size: '2'}\n")
	generate := []string{"cluster", "generate", "demo", "-p", "ytt", "-f", file}
	spec := harness.Objects(t, user.LCM(append(generate, "--set", "NAMES=a, no", "--set", "RATIO=1.25")...).Stdout)[0].Object["spec"]
	for name, want := range map[string]any{
		"FLAG": false, "TEXT": "0123", "COUNT": int64(8), "RATIO": 1.25, "NAMES.1": "no",
		"ZONES.0.name": "1.30", "ZONES.0.size": int64(2),
	} {
		if got := harness.At(spec, name); got != want {
			t.Errorf("%s: got %#v, want %#v", name, got, want)
		}
	}
	refused := user.Refused("COUNT must be an integer", append(generate, "--set", "COUNT=many", "--set", "ZONES=[{nam: a}]")...)
	harness.Contains(t, refused.Stderr, `did you mean "name"`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	user := newUser(t)
	user.Write("values.yaml", "ACME_REGION: |\n  é\n  two\n")
	user.Write("overlay.yaml", "#@ load(\"@ytt:overlay\", \"overlay\")\n"+
		"#@overlay/match by=overlay.subset({\"kind\": \"AcmeCluster\"})\n---\nspec:\n  size: 4\n")
	user.Write("config/config.yaml", "mirrors:\n- {from: 'oci://a.example', to: 'oci://b.example'}\n")
	generate := func() harness.Result {
		return user.LCM("cluster", "generate", "demo", "-f", "values.yaml", "--overlay", "overlay.yaml")
	}
	want := generate()
	harness.Contains(t, want.Stdout, "    é\n    two\n", "size: 4")
	encodings := map[string]func(string) string{
		"CRLF":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":       func(text string) string { return "\ufeff" + text },
		"joined":    func(text string) string { return "\ufeff# another file\n\ufeff" + text },
		"stray ---": func(text string) string { return "---\n\n---\n" + text + "---\n" },
		"UTF-16": func(text string) string {
			units := utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")))
			return string(harness.Must(binary.Append(nil, binary.LittleEndian, units))(t))
		},
	}
	clean := map[string]string{}
	for _, file := range []string{"values.yaml", "overlay.yaml", "config/config.yaml", "fixtures/bom.yaml",
		acme + "cluster-template.yaml", acme + "infrastructure-components.yaml"} {
		clean[file] = user.Read(file)
	}
	for name, encode := range encodings {
		for file, text := range clean {
			user.Write(file, encode(text))
		}
		if got := generate(); got != want {
			t.Errorf("files with %s give another result:\n%s", name, cmp.Diff(want, got))
		}
	}
	for file, text := range clean {
		user.Write(file, text)
	}
	user.Write("values.yaml", "{\n\t\"acme_region\": \"\\u00e9\\ntwo\\n\"\n}")
	asJSON := string(harness.Must(yaml.YAMLToJSON([]byte(user.Read("fixtures/bom.yaml"))))(t))
	user.Write("fixtures/bom.yaml", strings.ReplaceAll(asJSON, `"source":".`, `"Source":".\/.`))
	if generate() != want {
		t.Error("JSON gives another result")
	}
	user.Refused("not UTF-8 text", "cluster", "generate", "demo", "-f", user.Write("latin1.yaml", "ACME_REGION: \xe9\n"))
}

func TestComponentsThatBreakOutsideTheirCRDs(t *testing.T) {
	t.Parallel()
	user, dir := newUser(t), "fixtures/infrastructure-acme/v1.0.0/"
	manifest := user.Write("demo.yaml", user.LCM(generate...).Stdout)
	user.Write(dir+"infrastructure-components.yaml",
		user.Read(dir+"infrastructure-components.yaml")+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: '${'}}\n")
	user.Write(dir+"overlays/components/crds.yaml", "#! For each CustomResourceDefinition.\n")
	harness.Contains(t, user.LCM("cluster", "validate", manifest).Stderr, "without their component overlays")
}
