package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// parse reads documents such as "Secret/a: data: {}", with semicolons between them.
func parse(t *testing.T, documents string) (objects []*manifest.Object) {
	t.Helper()
	for document := range strings.SplitSeq(documents, "; ") {
		head, content, _ := strings.Cut(document, ": ")
		kind, name, _ := strings.Cut(head, "/")
		parsed, err := manifest.Parse(head, []byte("{apiVersion: v1, kind: "+kind+", "+content+"}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		parsed[0].SetName(name)
		objects = append(objects, parsed[0])
	}
	return objects
}

func show(field Field) string {
	return strings.ReplaceAll(fmt.Sprintf("%s=%s>%s", field.Path, field.From, field.To), `"`, "")
}

func TestObjects(t *testing.T) {
	const applied = "Secret/a: metadata: {annotations: {" + lastApplied + ": "
	notify := new(message.Notifier)
	notify.Hide("hunter2-hunter2")
	for _, c := range []struct{ old, current, want string }{
		{"A/a: x: 1; A/b", "A/b; A/a: x: 1", ""},
		{"A/a; A/b", "A/b; B/a", "create B/a, delete A/a"},
		{"A/a: x: 1; A/a: x: 2; A/b; A/b", "A/a: x: 3; A/a: x: 2", "delete A/b"},
		{"A/a: x: {b: 1, c: 1, d: 1}", "A/a: x: {a: 1, b: 2, c: 1}", "update A/a x.a=>1 x.b=1>2 x.d=1>"},
		{"A/a: x: [1, 2]", "A/a: x: [1, 3]", "update A/a x[1]=2>3"},
		{"A/a: x: [1]", "A/a: x: [1, 2]", "update A/a x=[1]>[1,2]"},
		{"A/a: x: {y: 1}", "A/a: x: false", "update A/a x={y:1}>false"},

		{"ConfigMap/a: data: {k: a}", "ConfigMap/a: data: {k: b}", "update ConfigMap/a data.k=a>b"},
		{"Secret/a: data: {k: a}, type: a", "Secret/a: data: {k: b}, type: b", "update Secret/a data.k=(hidden)>(hidden) type=a>b"},
		{"Secret/a", "Secret/a: stringData: {pin: 1234}", "update Secret/a stringData=>{pin:(hidden)}"},
		{applied + "a}}", applied + "b}}", "update Secret/a metadata.annotations." + lastApplied + "=(hidden)>(hidden)"},
		{"Secret/a", applied + "b}}", "update Secret/a metadata.annotations=>{" + lastApplied + ":(hidden)}"},
		{"A/a: password: a", "A/a: password: 1234", "update A/a password=(hidden)>(hidden)"},
		{"A/a", "A/a: x: {token: a, secret: {name: b}, useToken: true}", "update A/a x=>{secret:{name:b},token:(hidden),useToken:true}"},
		{"A/a", "A/a: x: login hunter2-hunter2", "update A/a x=>login (hidden)"},
		{"A/a: x: [{name: v, value: a}]", "A/a: x: [{name: v, value: b}]", "update A/a x[0].value=a>b"},
		{
			"A/a: x: [{name: token, value: a}]", "A/a: x: [{name: token, value: b}]",
			"update A/a x[0]={name:token,value:(hidden)}>{name:token,value:(hidden)}",
		},
	} {
		var got []string
		for _, change := range Objects(parse(t, c.old), parse(t, c.current), notify) {
			text := fmt.Sprint(change.Action, " ", change.Key)
			for _, field := range change.Fields {
				text += " " + show(field)
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.current, got, c.want)
		}
	}
}

func TestNewFieldInKeyedList(t *testing.T) {
	for path, want := range map[string]string{
		`args[name="v",value="2"]`:                 "args[name=v,value=2]=>x",
		`args[name="client-secret",value="a\"]b"]`: "args[name=client-secret,value=(hidden)]=>x",
		`env[name="TOKEN"].value`:                  "env[name=TOKEN].value=>(hidden)",
		`env[name="TOKEN"].other`:                  "env[name=TOKEN].other=>x",
	} {
		if got := show(NewField(parse(t, "A/a")[0], path, nil, "x", new(message.Notifier))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
