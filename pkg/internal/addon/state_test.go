package addon

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

const cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}}"

func TestPackAndReadBack(t *testing.T) {
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: \"%s\\n---\\n\"}}\n---\n"
	text := "{apiVersion: acme.example/v1, kind: Widget, metadata: {name: w}}\n---\n"
	for i := range 3 {
		text += fmt.Sprintf(configMap, i, strings.Repeat("x", partSize/3))
	}
	a := Addon{Name: "net", Objects: parse(t, text+"{apiVersion: v1, kind: Namespace, metadata: {name: a}}")}
	packed, err := a.Pack(parse(t, cluster)[0])
	if err != nil || len(packed) != 3 {
		t.Fatalf("got %v, %v", packed, err)
	}
	if got := fmt.Sprint(In(packed)[0].Objects()); got != "[Namespace/a ConfigMap/c0 ConfigMap/c1 ConfigMap/c2 Widget/w]" {
		t.Errorf("got %s", got)
	}
	a.Objects = parse(t, fmt.Sprintf(configMap, 0, strings.Repeat("x", largestObject)))
	if _, err := a.Pack(parse(t, cluster)[0]); err == nil || !strings.Contains(err.Error(), "ConfigMap/c0 has") {
		t.Errorf("got %v", err)
	}
}

func TestSetStatus(t *testing.T) {
	current := "hash: '" + digest.FromString("ab").String() + "', "
	for _, c := range []struct {
		strategy, entry string
		isMissing       bool
		want            State
	}{
		{"Reconcile", current + "applied: true", false, Applied},
		{"Reconcile", "hash: old, applied: true", false, Pending},
		{"Reconcile", "hash: old, applied: false", false, Pending},
		{"Reconcile", current + "applied: false", false, Failed},
		{"Reconcile", "", false, Pending},
		{"Reconcile", "", true, Failed},
		{"ApplyOnce", "hash: old, applied: true", false, Applied},
	} {
		objects := parse(t, fmt.Sprintf(`%s
---
{apiVersion: a/v1, kind: Set, metadata: {name: s}, spec: {strategy: %s, resources: [{kind: ConfigMap, name: p}]}}
---
{apiVersion: a/v1, kind: Binding, metadata: {name: demo},
  spec: {bindings: [{clusterResourceSetName: s, resources: [{kind: ConfigMap, name: p, %s}]}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: p}, data: {second: b, first: a}}`, cluster, c.strategy, c.entry))
		payloads := manifest.NewIndex(objects[3:])
		if c.isMissing {
			payloads[objects[3].Key()] = nil
		}
		if got := SetStatus(objects[0], objects[1], objects[2], payloads); got.State != c.want ||
			(got.Reason == "") != (c.want == Applied) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestChartReference(t *testing.T) {
	for chart, want := range map[Chart]string{
		{"https://me:pw@Charts.example/a/", "web", "1.0.0+b"}: "charts.example/a/web:1.0.0_b",
		{"oci://registry.example:5000/a", "web", "v1.0.0"}:    "registry.example:5000/a/web:v1.0.0",
		{"https://charts.example", "web", ""}:                 "",
		{"https://charts.example", "web", "^1.0"}:             "",
	} {
		if got := chart.Reference(); got != want || strings.Contains(chart.String(), "pw") {
			t.Errorf("%s: got %q", chart, got)
		}
	}
}
