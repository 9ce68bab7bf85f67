//go:build e2e

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// smallProviders is a management cluster for the fixtures' core and for providers that a test writes.
type smallProviders struct {
	*management
	t *testing.T
}

func startSmallProviders(t *testing.T) smallProviders {
	t.Parallel()
	return smallProviders{management: startManagement(t, harness.NewUser(t)), t: t}
}

// smallComponents are those of every small provider, with NAME and VARIABLE for its name in each case.
const smallComponents = `{apiVersion: v1, kind: Namespace, metadata: {name: NAME-system}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "${VARIABLE_PASSWORD:=first-password}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: encoded}, data: {key: Zmlyc3Q=}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  replicas: ${VARIABLE_REPLICAS:=1}
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec: {containers: [{name: manager, image: registry.example/manager, args: ["--zone=${VARIABLE_ZONE:=a}"]}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: testclusters.NAME.example.com, labels: {cluster.x-k8s.io/v1beta1: v1}, annotations: {release: VERSION}}
spec:
  group: NAME.example.com
  names: {kind: TestCluster, plural: testclusters}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

// provider writes a release with more objects, and returns its entry for a BOM.
func (s smallProviders) provider(name, version string, more ...string) string {
	dir := name + "-" + version
	components := strings.NewReplacer("NAME", name, "VARIABLE", strings.ToUpper(name), "VERSION", version).Replace(smallComponents)
	s.user.Write(dir+"/infrastructure-components.yaml", strings.Join(append([]string{components}, more...), "\n---\n"))
	s.user.Write(dir+"/metadata.yaml", "releaseSeries: [{major: 1, minor: 0, contract: v1beta1}]")
	return fmt.Sprintf("{name: infrastructure-%s, version: %s, source: ./%s}", name, version, dir)
}

// use makes core and some entries the BOM of later commands.
func (s smallProviders) use(entries ...string) {
	core := harness.Must(filepath.Abs("../cli/testdata/fixtures/cluster-api/v1.14.0"))(s.t)
	s.user = s.user.With("LCM_BOM=" + s.user.Write("bom.yaml", fmt.Sprintf(
		"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: cluster-api, version: v1.14.0, source: %q}, %s]}}",
		core, strings.Join(entries, ", "))))
}

func applyProviders(names string, more ...string) []string {
	return append([]string{"management-cluster", "apply", "--wait=false", "-i", names}, more...)
}

// field returns a JSONPath of an object in a provider's namespace.
func (s smallProviders) field(provider, object, path string) string {
	return s.kubectl("-n", provider+"-system", "get", object, "-o", "jsonpath={"+path+"}")
}

// password returns the one in the Secret of the provider "one".
func (s smallProviders) password() string {
	return string(harness.Must(base64.StdEncoding.DecodeString(s.field("one", "secret/login", ".data.password")))(s.t))
}

func (s smallProviders) record() string {
	encoded := s.kubectl("-n", "kube-system", "get", "secret/lcm-providers", "-o", `jsonpath={.data.record\.v1\.json}`)
	return string(harness.Must(base64.StdEncoding.DecodeString(encoded))(s.t))
}

func (s smallProviders) equal(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// pauseAt starts lcm, and returns once it has said a cue. The returned function answers yes, and waits for the end.
func (s smallProviders) pauseAt(cue string, args ...string) (finish func() harness.Result) {
	s.t.Helper()
	cmd := s.user.Command("lcm", args...)
	stdin, terminal, err := pty.Open()
	harness.Check(s.t, err)
	s.t.Cleanup(func() { stdin.Close() })
	defer terminal.Close()
	cmd.Stdin = terminal
	stderr := harness.Must(cmd.StderrPipe())(s.t)
	background(s.t, cmd)
	var said bytes.Buffer
	for !strings.Contains(said.String(), cue) {
		if _, err := io.CopyN(&said, stderr, 1); err != nil {
			s.t.Fatalf("lcm ended before it said %q:\n%s", cue, &said)
		}
	}
	return func() harness.Result {
		_, _ = io.WriteString(stdin, "y\n") // a run that asks nothing may have ended
		harness.Must(io.Copy(&said, stderr))(s.t)
		_ = cmd.Wait() // the result has the exit code
		return harness.Result{Stderr: said.String(), Code: cmd.ProcessState.ExitCode()}
	}
}

func (s smallProviders) ends(result harness.Result, code int, parts ...string) {
	s.t.Helper()
	if harness.Contains(s.t, result.Stderr, parts...); result.Code != code {
		s.t.Errorf("exit code %d, want %d:\n%s", result.Code, code, result.Stderr)
	}
}

// makeLogin makes a provider's Secret by hand, so that the first apply has a question to ask.
func (s smallProviders) makeLogin(provider string) {
	s.kubectl("create", "namespace", provider+"-system")
	s.kubectl("-n", provider+"-system", "create", "secret", "generic", "login", "--from-literal=password=by-hand")
}

func (s smallProviders) rotate(provider, password string) {
	s.kubectl("-n", provider+"-system", "patch", "secret/login", "-p", `{"stringData": {"password": "`+password+`"}}`)
}

// TestServerGuardsACreate pins down what the guarded write relies on: an apply with a stale resourceVersion creates an
// absent object, and leaves an existing one alone.
func TestServerGuardsACreate(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"))
	s.user.LCM(applyProviders("one")...)
	for _, kind := range [][2]string{{"v1", "Secret"}, {"v1", "Namespace"}, {"one.example.com/v1", "TestCluster"}} {
		apply := func(value string, options ...client.PatchOption) error {
			body := object(kind[0], kind[1])
			body.SetName("guarded")
			body.SetNamespace(map[bool]string{true: "default"}[kind[1] != "Namespace"])
			body.SetLabels(map[string]string{"value": value})
			body.SetResourceVersion("1")
			patch := client.RawPatch(types.ApplyPatchType, harness.Must(body.MarshalJSON())(t))
			return s.Patch(t.Context(), body, patch, append(options, client.FieldOwner("lcm"), client.ForceOwnership)...)
		}
		harness.Check(t, apply("first", client.DryRunAll))
		harness.Check(t, apply("first"))
		for _, err := range []error{apply("first"), apply("second"), apply("second", client.DryRunAll)} {
			if !apierrors.IsConflict(err) {
				t.Errorf("an apply to an existing %s gave %v", kind[1], err)
			}
		}
		s.equal(kind[1], s.kubectl("get", kind[1], "guarded", "-o", "jsonpath={.metadata.labels.value} {..operation}"), "first Apply")
	}
}

func TestProvidersChangeWhileAsking(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"), s.provider("two", "v1.0.0"))
	s.user.LCM(applyProviders("two")...)
	s.makeLogin("one")
	before := s.record()
	s.user.Refused("not confirmed", applyProviders("one")...)

	finish := s.pauseAt("[y/N]", applyProviders("one")...)
	s.kubectl("-n", "one-system", "create", "secret", "generic", "encoded", "--from-literal=key=mine")
	s.ends(finish(), 1, "the plan did not show", "Secret/encoded: key changes")
	s.equal("the password", s.password(), "by-hand")
	s.equal("the record", s.record(), before)

	// Another run's values, and a change that needs no consent, do not stop it.
	finish = s.pauseAt("[y/N]", applyProviders("one", "--set", "ONE_ZONE=zone-of-one")...)
	s.user.LCM(applyProviders("two", "--set", "TWO_ZONE=zone-of-two", "--set", "CLUSTER_TOPOLOGY=true")...)
	s.kubectl("-n", "one-system", "annotate", "secret/login", "seen=yes")
	s.ends(finish(), 0)
	harness.Contains(t, s.record(), "zone-of-one", "zone-of-two")
	harness.Contains(t, s.field("core", "deployment/core-manager", "..args"), "ClusterTopology=true")
}

// TestProvidersChangeDuringARun holds upgrades at the old pods, which is after the record and before all other writes.
func TestProvidersChangeDuringARun(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"))
	s.user.LCM(applyProviders("one")...)
	upgrade := func(version string, meanwhile func(), more ...string) harness.Result {
		setPods := func(count string) {
			s.kubectl("-n", "one-system", "patch", "deployment/manager", "--subresource=status", "--type=merge",
				"-p", `{"status": {"replicas": `+count+`}}`)
		}
		s.use(s.provider("one", version))
		setPods("1")
		finish := s.pauseAt("the old pods", applyProviders("one", more...)...)
		meanwhile()
		setPods("0")
		return finish()
	}

	s.ends(upgrade("v1.0.1", func() {
		s.kubectl("-n", "one-system", "annotate", "deployment/manager", "secret/login", "seen=yes")
		s.kubectl("annotate", "crd/testclusters.one.example.com", "seen=yes")
	}, "--set", "ONE_PASSWORD=second-password"), 0)
	s.equal("the Deployment", s.field("one", "deployment/manager", ".spec.replicas} {.metadata.annotations.seen"), "1 yes")
	s.equal("the password", s.password(), "second-password")

	s.ends(upgrade("v1.0.2", func() { s.rotate("one", "rotated-password") }, "--set", "ONE_PASSWORD=third-password"),
		1, "data.password was changed by kubectl-patch")
	s.equal("the password", s.password(), "rotated-password")
	s.user.LCM(applyProviders("one", "--force-conflicts")...)

	// A later run has stored a password and applied it, as lcm.
	s.ends(upgrade("v1.0.3", func() {
		stored := base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(s.record(), "fourth-password", "later-password")))
		s.kubectl("-n", "kube-system", "patch", "secret/lcm-providers", "-p", `{"data": {"record.v1.json": "`+stored+`"}}`)
		s.kubectl("-n", "one-system", "patch", "secret/login", "--field-manager=lcm",
			"-p", `{"stringData": {"password": "later-password"}}`)
	}, "--set", "ONE_PASSWORD=fourth-password"), 1, "another run has changed its stored values")
	s.equal("the password", s.password(), "later-password")
}

func TestProvidersAppliedAtOnce(t *testing.T) {
	s := startSmallProviders(t)
	names := []string{"one", "two", "three"}
	s.use(s.provider("one", "v1.0.0"), s.provider("two", "v1.0.0"), s.provider("three", "v1.0.0"))
	atOnce := func(commands ...[]string) {
		results := make(chan harness.Result)
		for _, command := range commands {
			go func() { results <- s.user.Try("lcm", command...) }()
		}
		for range commands {
			s.ends(<-results, 0)
		}
	}
	withZone := func(name, zone string) []string {
		return applyProviders(name, "--set", strings.ToUpper(name)+"_ZONE="+zone)
	}
	var installs [][]string
	for _, name := range names {
		installs = append(installs, withZone(name, "zone-of-"+name))
	}
	atOnce(installs...)
	harness.Contains(t, s.record(), "zone-of-one", "zone-of-two", "zone-of-three")

	atOnce([]string{"management-cluster", "delete", "one"}, []string{"management-cluster", "delete", "two"}, withZone("three", "moved"))
	if record := s.record(); !strings.Contains(record, "moved") || strings.Contains(record, "zone-of") {
		t.Errorf("after two deletes and an apply, the record is %s", record)
	}
}

func TestProviderDeleteChecksAgain(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"))
	s.user.LCM(applyProviders("one", "--set", "ONE_ZONE=zone-of-one")...)
	remove := []string{"management-cluster", "delete", "one", "--include-crd"}
	before := s.state()

	finish := s.pauseAt("[y/N]", remove...)
	s.kubectl("create", "-f", s.user.Write("late.yaml", "{apiVersion: one.example.com/v1, kind: TestCluster, metadata: {name: late}}"))
	s.ends(finish(), 1, "still in use by TestCluster default/late")
	s.equal("the cluster", s.state(), before)

	serve := func(served string) {
		s.kubectl("patch", "crd/testclusters.one.example.com", "--type=json",
			"-p", `[{"op": "replace", "path": "/spec/versions/0/served", "value": `+served+`}]`)
		eventually(t, func() error {
			if listed := s.user.Try("kubectl", "api-versions").Stdout; fmt.Sprint(strings.Contains(listed, "one.example.com")) != served {
				return fmt.Errorf("the server has %s", listed)
			}
			return nil
		})
	}
	serve("false")
	s.user.Refused("TestCluster cannot be read", append(remove, "-y")...)
	serve("true")

	s.kubectl("delete", "testclusters.one.example.com", "late")
	finish = s.pauseAt("[y/N]", remove...)
	s.kubectl("-n", "one-system", "annotate", "deployment/manager", "seen=yes")
	s.ends(finish(), 0)
	s.equal("what is left", s.kubectl("-n", "one-system", "get", "deployments,secrets,providers", "-o", "name"), "")
	if strings.Contains(s.record(), "one") {
		t.Errorf("the record still has the provider: %s", s.record())
	}
}
