package validate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestRemovals(t *testing.T) {
	t.Parallel()
	const (
		cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %s, namespace: '%s', annotations: {%s}}}"
		secret  = "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}}"
	)
	texts := map[string]string{
		"shop/a": fmt.Sprintf(cluster, "a", "shop", ""), "shop/b": fmt.Sprintf(cluster, "b", "shop", ""),
		"lab/a": fmt.Sprintf(cluster, "a", "lab", ""), "bare": fmt.Sprintf(cluster, "bare", "", ""),
		"shop/kept":      fmt.Sprintf(cluster, "kept", "shop", contract.ProtectionAnnotation+": 'true'"),
		"shop/a.secrets": fmt.Sprintf(secret, "a", "shop"), "shop/shared": fmt.Sprintf(secret, "login", "shop"),
		"lab/shared":    fmt.Sprintf(secret, "login", "lab"),
		"lab/namespace": "{apiVersion: v1, kind: Namespace, metadata: {name: lab}}",
		"shop/user":     "{apiVersion: a.io/v1, kind: A, metadata: {name: u, namespace: shop}, spec: {secret: {name: login}}}",
	}
	objects := func(root, names string) (all []*manifest.Object) {
		for name := range strings.FieldsSeq(names) {
			object := parse(t, texts[name])[0]
			object.File = root + "/" + name + ".yaml"
			all = append(all, object)
		}
		return all
	}
	for name, test := range map[string]struct{ old, new, unlisted, allow, want string }{
		"nothing is removed":  {old: "shop/a", new: "shop/a shop/b"},
		"a cluster":           {old: "shop/a shop/b", new: "shop/b", want: "warning old/shop/a.yaml"},
		"an unlisted cluster": {old: "shop/a", unlisted: "shop/a", want: "warning new/shop/a.yaml"},
		"by its name":         {old: "shop/a lab/a", new: "lab/a", allow: " a,", want: "note old/shop/a.yaml"},
		"with its namespace":  {old: "shop/a lab/a", allow: "lab/a", want: "warning old/shop/a.yaml, note old/lab/a.yaml"},
		"without a namespace": {old: "bare", allow: "default/bare", want: "note old/bare.yaml"},
		"an ambiguous name":   {old: "shop/a lab/a", allow: "a", want: "refused"},
		"a name that stays":   {old: "shop/a", new: "shop/a", allow: "a", want: "note"},
		"another namespace":   {old: "shop/a", allow: "lab/a", want: "warning old/shop/a.yaml, note"},
		"a protected cluster": {old: "shop/kept", allow: "kept"},
		"a file never listed": {old: "shop/a", new: "shop/a", unlisted: "shop/b shop/shared"},
		"an unused Secret":    {old: "shop/a shop/shared", new: "shop/a"},
		"a Secret in use":     {old: "shop/user shop/shared", new: "shop/user", want: "warning old/shop/shared.yaml"},
		"its unused namesake": {old: "shop/user shop/shared lab/shared", new: "shop/user shop/shared"},
		"unlisted own Secrets": {
			old: "shop/a shop/a.secrets", new: "shop/a", unlisted: "shop/a.secrets", want: "warning new/shop/a.secrets.yaml",
		},
		"Secrets with their cluster": {
			old: "shop/a shop/a.secrets shop/b", new: "shop/b", unlisted: "shop/a.secrets", allow: "a", want: "note old/shop/a.yaml",
		},
		"shared objects with one of two clusters": {
			old: "shop/a shop/b shop/shared", new: "shop/b", unlisted: "shop/a shop/shared", allow: "a",
			want: "note new/shop/a.yaml, warning new/shop/shared.yaml",
		},
		"a whole namespace": {
			old: "shop/b lab/a lab/shared lab/namespace", new: "shop/b", unlisted: "lab/a lab/shared lab/namespace", allow: "a",
			want: "note new/lab/a.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			change := Change{
				Old: objects("old", test.old), New: objects("new", test.new), Unlisted: objects("new", test.unlisted),
				AllowDelete: strings.Split(test.allow, ","),
			}
			findings, err := change.Removals()
			findings = append(findings, change.RemovedInUse()...)
			var got []string
			if err != nil {
				got = append(got, "refused")
			}
			for _, finding := range findings {
				got = append(got, strings.TrimSpace(finding.Level+" "+finding.Place))
			}
			if strings.Join(got, ", ") != test.want || slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule != RuleUpdate }) {
				t.Errorf("got %q in %v, %v; want %q", got, findings, err, test.want)
			}
		})
	}
}
