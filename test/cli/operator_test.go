package cli_test

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// withNote returns a user, and the call that generates acme's components with a note among them.
func withNote(t *testing.T, note string) (*harness.User, []string) {
	user := newUser(t).With("ACME_TOKEN=hunter2-$x")
	overlay := "{apiVersion: v1, kind: ConfigMap, metadata: {name: note, namespace: acme-system}, data: {note: '" + note + "'}}"
	return user, []string{"management-cluster", "generate", "-i", "acme", "--overlay", user.Write("more.yaml", overlay)}
}

// oversizedNote returns a note with which the components pass a ConfigMap's limit only once each $ is doubled.
// It has few of those, since clusterctl's substitution copies the whole text for each.
func oversizedNote(t *testing.T) string {
	const limit, dollars = 1 << 20, 600
	user, args := withNote(t, "x")
	printed := harness.Objects(t, user.LCM(append(args, "--format", "operator")...).Stdout)
	rest := len(harness.At(harness.OfKind(printed, "ConfigMap")[1].Object, "data.components").(string))
	return strings.Repeat("x$", dollars) + strings.Repeat("x", limit-rest-2*dollars-dollars/2)
}

// TestOperatorFormat substitutes each ConfigMap as the operator does, and gets what generate prints.
func TestOperatorFormat(t *testing.T) {
	t.Parallel()
	for name, note := range map[string]string{"plain": "costs $5, ${NOT_A_VARIABLE} and $$", "compressed": oversizedNote(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user, args := withNote(t, note)
			plain := harness.Objects(t, user.LCM(args...).Stdout)
			printed := harness.Objects(t, user.LCM(append(args, "--format", "operator")...).Stdout)

			provider, config := harness.OfKind(printed, "InfrastructureProvider")[0], harness.OfKind(printed, "ConfigMap")[1]
			selector := harness.At(provider.Object, "spec.fetchConfig.selector.matchLabels")
			if diff := cmp.Diff(harness.At(config.Object, "metadata.labels"), selector); diff != "" {
				t.Errorf("the provider does not select its ConfigMap:\n%s", diff)
			}
			components, isPlain := harness.At(config.Object, "data.components").(string)
			if isPlain != (name == "plain") {
				t.Fatalf("annotations: %v", config.GetAnnotations())
			}
			if !isPlain {
				encoded := harness.At(config.Object, "binaryData.components").(string)
				packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
				components = string(harness.Must(io.ReadAll(harness.Must(gzip.NewReader(packed))(t)))(t))
			}
			token := base64.StdEncoding.EncodeToString([]byte("hunter2-$x"))
			if strings.Contains(components, token) || strings.Contains(components, "hunter2") {
				t.Error("the ConfigMap shows the secret")
			}
			fromSecret := func(variable string) (string, error) {
				value, _, err := unstructured.NestedString(harness.OfKind(printed, "Secret")[0].Object, "stringData", variable)
				return value, err
			}
			processed := harness.Must(yamlprocessor.NewSimpleProcessor().Process([]byte(components), fromSecret))(t)
			got := harness.Objects(t, string(processed))
			if harness.At(harness.OfKind(got, "Secret")[0].Object, "data.token") != token {
				t.Errorf("the Secret is %v", harness.OfKind(got, "Secret")[0])
			}
			for _, kind := range []string{"Deployment", "ConfigMap"} {
				want := harness.OfKind(plain, kind)
				if diff := cmp.Diff(want[len(want)-1:], harness.OfKind(got, kind)); diff != "" {
					t.Errorf("%.2000s", diff)
				}
			}
		})
	}
}
