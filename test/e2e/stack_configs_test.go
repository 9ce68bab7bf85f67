//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// readConfig returns what a stack's own code makes of a text.
func readConfig(user *harness.User, format, text string) string {
	needTools(user.T, "read-config")
	return user.Run("sh", "-c", "read-config "+format+" < "+user.Write("config.txt", text)).Stdout
}

// nodeOf returns a node with the files and commands of a config.
func nodeOf(t *testing.T, objects []*unstructured.Unstructured, kind, path, commands string) *node {
	n := &node{User: harness.NewUser(t), config: harness.At(harness.OfKind(objects, kind)[0].Object, path)}
	for _, file := range harness.At(n.config, "files").([]any) {
		content := contentOf(t, file, objects)
		if harness.At(file, "encoding") == "base64" {
			content = string(harness.Must(base64.StdEncoding.DecodeString(content))(t))
		}
		n.Write(harness.At(file, "path").(string), content)
	}
	listed, _ := harness.At(n.config, commands).([]any)
	for _, command := range listed {
		n.commands = append(n.commands, command.(string))
	}
	n.program("systemctl", `echo "$*" >>/run/systemctl`)
	n.program("ip", "echo '2: eth0    inet 10.1.2.3/24 brd 10.1.2.255 scope global eth0'")
	return n
}

func TestTalosReadsItsPatches(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	objects := harness.Objects(t, user.LCM(talos.args(t,
		"NODE_HTTPS_PROXY=http://proxy.test:3128", "REGISTRY_MIRROR=mirror.test/v2/cache", "REGISTRY_CA="+certificate,
		"NTP_SERVERS=time.test",
		"ENABLE_AUDIT_LOGGING=true", "APISERVER_EXTRA_ARGS=oidc-ca-file=/var/lib/ca.pem;event-ttl=1h",
		`NODE_FILES=[{path: /var/lib/ca.pem, content: "on: {{ x }}\r\n", permissions: "644"}]`,
		"NODE_POOLS=[{name: gpu, labels: {team: 'true'}, taints: ['gpu=1:NoSchedule']}]")...).Stdout)
	onNodes := []string{
		`"https_proxy":"http://proxy.test:3128"`, `"*":{`, `["https://mirror.test/v2/cache"]`, `OverridePath":true`, `"time":["time.test"]`,
		`=\n-----BEGIN CERTIFICATE`, `"FileContent":"on: {{ x }}\r\n","FilePermissions":420`,
	}
	plane := harness.At(harness.OfKind(objects, "TalosControlPlane")[0].Object, "spec.controlPlaneConfig.controlplane")
	harness.Contains(t, readConfig(user, "talos", asJSON(t, plane)), append(onNodes,
		`"event-ttl":["1h"]`, `"v":["2"]`, `"VolumeMountPath":"/var/lib/ca.pem","VolumeReadOnly":true`,
		`"omitStages":["RequestReceived"]`)...)
	pool := harness.At(harness.OfKind(objects, "TalosConfigTemplate")[1].Object, "spec.template.spec")
	harness.Contains(t, readConfig(user, "talos", asJSON(t, pool)), append(onNodes,
		`"labels":{"own":"label","team":"true"}`, `"registerWithTaints":[{"effect":"NoSchedule","key":"gpu","value":"1"}]`)...)
}

func TestK3sReadsItsFiles(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	objects := harness.Objects(t, user.LCM(k3s.args(t,
		"NODE_HTTPS_PROXY=http://me:a$b'c@proxy.test:3128", "REGISTRY_MIRROR=me:%7B%7Bp:%22w@mirror.test:5000", "REGISTRY_CA="+certificate,
		"NTP_SERVERS=a.test,b.test", "ENABLE_AUDIT_LOGGING=true")...).Stdout)
	n := nodeOf(t, objects, "KThreesControlPlane", "spec.kthreesConfigSpec", "preK3sCommands")
	harness.Contains(t, readConfig(user, "registries", n.Read("etc/rancher/k3s/registries.yaml")),
		`"*":{"endpoint":["https://mirror.test:5000"]`, `"own.example":{"endpoint":["https://own-mirror.example"]`,
		`"mirror.test:5000":{"auth":{"username":"me","password":"{{p:\"w"`,
		`"own-mirror.example":{"auth":null,"tls":{"ca_file":"/etc/rancher/`)
	harness.Check(t, yaml.UnmarshalStrict([]byte(n.Read("etc/rancher/k3s/audit-policy.yaml")), new(auditv1.Policy)))

	n.Write("etc/rancher/k3s/config.yaml", "server: https://api.test:6443\ntls-san:\n- 192.0.2.1\ntoken: not-a-host\n")
	n.Write("etc/chrony.conf", "pool own.test")
	commands := strings.Join(n.commands, "\n")
	// The installer is the next command, and a second run must change nothing.
	seen := n.run(commands + "\n" + commands + "\nenv").Stdout
	harness.Contains(t, seen, "HTTPS_PROXY=http://me:a$b'c@proxy.test:3128\n", "10.43.0.0/16,api.test,192.0.2.1,10.1.2.3/24\n")
	got := strings.Fields(n.Read("etc/chrony.conf"))
	if strings.Join(got, " ") != "pool own.test server a.test iburst server b.test iburst" {
		t.Errorf("chrony has %q", got)
	}
	harness.Contains(t, n.Read("run/systemctl"), "restart chronyd", "daemon-reload")
	harness.Contains(t, n.Read("etc/systemd/system/k3s.service.d/lcm-proxy.conf"), "EnvironmentFile=/etc/lcm/proxy.env")
}

func TestRKE2FindsItsSecret(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	values := []string{"REGISTRY_MIRROR=me:" + password + "@mirror.test", "REGISTRY_CA=" + certificate, "ENABLE_AUDIT_LOGGING=true"}
	// With a class, the control plane is what core's patches make of the template.
	for _, args := range [][]string{rke2.args(t, values...), append(rke2Class.args(t, values...), "--expand")} {
		objects := harness.Objects(t, user.LCM(append(args, "-n", "team")...).Stdout)
		spec, secret := harness.OfKind(objects, "RKE2ControlPlane")[0].Object["spec"], harness.OfKind(objects, "Secret")[0]
		reference := fmt.Sprintf(`{"name":%q,"namespace":"team"}`, secret.GetName())
		harness.Contains(t, asJSON(t, spec), "/etc/own-file", "--anonymous-auth=true", "lcm-ca.conf", `"auditPolicySecret":`+reference,
			`"mirror.test":{"authSecret":`+reference+`,"tls":{"tlsConfigSecret":`+reference)
		data := secret.Object["stringData"].(map[string]any)
		if data["username"] != "me" || data["password"] != password || data["ca.crt"] != certificate {
			t.Errorf("the Secret has %v", data)
		}
		harness.Check(t, yaml.UnmarshalStrict([]byte(data["audit-policy.yaml"].(string)), new(auditv1.Policy)))
		// The provider copies the mirrors into the file as they are.
		mirrors := asJSON(t, map[string]any{"mirrors": harness.At(spec, "privateRegistriesConfig.mirrors")})
		harness.Contains(t, readConfig(user, "registries", mirrors), `"*":{"endpoint":["https://mirror.test"]`)
	}
}

func TestEKSNodesGetTheirFiles(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	objects := harness.Objects(t, user.LCM(eks.args(t, "NODE_HTTPS_PROXY=http://proxy.test:3128", "REGISTRY_MIRROR=mirror.test")...).Stdout)
	n := nodeOf(t, objects, "EKSConfigTemplate", "spec.template.spec", "preBootstrapCommands")
	harness.Contains(t, n.run(strings.Join(n.commands, "\n")+"\nenv").Stdout, "HTTPS_PROXY=http://proxy.test:3128\n", ",.internal\n")
	var hosts struct {
		Host map[string]struct{ Capabilities []string }
	}
	harness.Check(t, toml.Unmarshal([]byte(n.Read("etc/containerd/certs.d/_default/hosts.toml")), &hosts))
	if len(hosts.Host["https://mirror.test"].Capabilities) != 2 {
		t.Errorf("got %+v", hosts)
	}
}

// TestStacksPullFromACopy asks the copy's registry for a stack's own image, at the address that each stack has understood.
func TestStacksPullFromACopy(t *testing.T) {
	t.Parallel()
	user, origin, inside := stackUser(t), harness.StartRegistry(t), dockerRegistry(t)
	harness.PushImage(t, origin.Host+"/rancher/rke2-runtime:v1", harness.Layer{MediaType: "application/octet-stream", Data: []byte("a")})
	user.Write("config/config.yaml", "mirrors: [{from: oci://docker.io/, to: oci://"+origin.Host+"/}]")
	user.Write("plans/metadata.yaml", read(t, corpus(t, "providers", "infrastructure-gcp", "v1.12.0", "metadata.yaml")))
	for _, s := range []stack{rke2, k3s, talos} {
		user.Write("plans/cluster-template-"+s.plan+".yaml", read(t, s.file(t)))
	}
	copied := "oci://" + inside + "/acme/bom:v1"
	user.LCM("bom", "copy", copied, "--images", "--bom", user.Write("bom.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {
  images: [rancher/rke2-runtime:v1], providers: [{name: infrastructure-plans, version: v1.12.0, source: plans}]}}`))
	objectsOf := func(s stack) []*unstructured.Unstructured {
		return harness.Objects(t, user.LCM("cluster", "generate", "demo", "--bom", copied, "-p", s.plan, "--kubernetes-version", s.version,
			"--validate", "off").Stdout)
	}
	endpoint := "http://" + inside + "/v2/acme/bom/docker.io"
	mirrors := harness.At(harness.OfKind(objectsOf(rke2), "RKE2ConfigTemplate")[0].Object, "spec.template.spec.privateRegistriesConfig")
	worker := harness.At(harness.OfKind(objectsOf(talos), "TalosConfigTemplate")[0].Object, "spec.template.spec")
	agent := nodeOf(t, objectsOf(k3s), "KThreesConfigTemplate", "spec.template.spec", "")
	for _, understood := range []string{
		readConfig(user, "registries", asJSON(t, mirrors)), readConfig(user, "talos", asJSON(t, worker)),
		readConfig(user, "registries", agent.Read("etc/rancher/k3s/registries.yaml")),
	} {
		harness.Contains(t, understood, `"docker.io":{`, `["`+endpoint+`"]`)
	}
	response, err := http.Get(endpoint + "/rancher/rke2-runtime/tags/list?ns=docker.io")
	harness.Check(t, err)
	defer response.Body.Close()
	harness.Contains(t, string(harness.Must(io.ReadAll(response.Body))(t)), `"v1"`)
}
