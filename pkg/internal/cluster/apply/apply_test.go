package apply

import (
	"errors"
	"reflect"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func objectOf(t *testing.T, kind, fields string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test", []byte("{apiVersion: v1, kind: "+kind+", metadata: {name: demo}, "+fields+"}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestFieldShowsNoSecret(t *testing.T) {
	c := &Change{subject: subject{Client: &kube.Client{Notify: &message.Notifier{}}}}
	c.Client.Notify.Hide("known-secret")
	for _, row := range []struct{ kind, field, content, want string }{
		{"ConfigMap", "data", "{a: b}", `{"a":"b"}`},
		{"Secret", "data", "{a: Yg==}", `{"a":"(hidden)"}`},
		{"Secret", "type", "Opaque", `"Opaque"`},
		{"Thing", "spec", "{users: [{name: a, passwd: b}]}", `{"users":[{"name":"a","passwd":"(hidden)"}]}`},
		{"Thing", "spec", "{secret: {name: a}}", `{"secret":{"name":"a"}}`},
		{"Thing", "spec", "[login known-secret]", `["login (hidden)"]`},
	} {
		object := objectOf(t, row.kind, row.field+": "+row.content)
		field := c.Field(object, plan.Change{Path: fieldpath.MakePathOrDie(row.field), To: object.Object[row.field]})
		if string(field.To) != row.want || field.From != nil {
			t.Errorf("%+v: got %s", row, field.To)
		}
	}
}

func TestDropRepeats(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"[a, b]", "[a, b, b]", "[a, b]"},
		{"[a]", "[a, b]", "[a, b]"},
		{"[a, b]", "[a, a, a]", "[a, a, a]"},
		{"[{path: /a}]", "[{path: /a}, {path: /a}]", "[{path: /a}]"},
	} {
		after := objectOf(t, "Thing", "spec: "+c.after)
		dropRepeats(objectOf(t, "Thing", "spec: "+c.before), after)
		if !reflect.DeepEqual(after.Object, objectOf(t, "Thing", "spec: "+c.want).Object) {
			t.Errorf("%+v: got %v", c, after.Object["spec"])
		}
	}
}

func TestAwaitsAnother(t *testing.T) {
	pool, cluster := objectOf(t, "Pool", "spec: {}"), objectOf(t, "Cluster", "spec: {}")
	for _, c := range []struct {
		action diff.Action
		answer string
		want   bool
	}{
		{diff.Create, `Pool/demo: Cluster.cluster.x-k8s.io "demo" not found`, true},
		{diff.Create, "Pool/demo: cluster team/demo not found", true},
		{diff.Create, `Pool/demo: Secret "other" not found`, false},
		{diff.Create, "Pool/demo: spec.size is too large", false},
		{diff.Update, `Pool/demo: Cluster.cluster.x-k8s.io "demo" not found`, false},
	} {
		change := &Change{Plan: &plan.Plan{Steps: []plan.Step{{Action: diff.Create, Object: pool}, {Action: c.action, Object: cluster}}}}
		if got := change.awaitsAnother(pool, errors.New(c.answer)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
