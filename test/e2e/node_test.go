//go:build e2e

package e2e

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"golang.org/x/net/http/httpproxy"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A node is a scratch root with the files and commands of a control plane's machine.
type node struct {
	*harness.User
	commands []string
	config   any
}

func newNode(t *testing.T, values ...string) *node {
	n := &node{User: harness.NewUser(t)}
	args := []string{"cluster", "generate", "demo", "-i", "docker"}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	objects := harness.Objects(t, n.LCM(args...).Stdout)
	plane := harness.OfKind(objects, "KubeadmControlPlane")[0]
	n.config = harness.At(plane.Object, "spec.kubeadmConfigSpec")
	for _, file := range harness.At(n.config, "files").([]any) {
		mode := harness.Must(strconv.ParseUint(harness.At(file, "permissions").(string), 8, 32))(t)
		harness.Check(t, os.Chmod(n.Write(harness.At(file, "path").(string), contentOf(t, file, objects)), os.FileMode(mode)))
	}
	commands, _ := harness.At(n.config, "preKubeadmCommands").([]any)
	for _, command := range commands {
		n.commands = append(n.commands, command.(string))
	}
	n.serve("/usr/bin/containerd", "")
	return n
}

// contentOf returns the content of a kubeadm config's file, which may be in one of the manifest's Secrets.
func contentOf(t *testing.T, file any, objects []*unstructured.Unstructured) string {
	key, isInSecret := harness.At(file, "contentFrom.secret.key").(string)
	if !isInSecret {
		return harness.At(file, "content").(string)
	}
	for _, secret := range harness.OfKind(objects, "Secret") {
		content, hasKey, _ := unstructured.NestedString(secret.Object, "stringData", key)
		if hasKey && secret.GetName() == harness.At(file, "contentFrom.secret.name") {
			return content
		}
	}
	t.Fatalf("no Secret has the content of %v", file)
	return ""
}

// serve gives the node a systemctl for which containerd has a command line and an environment. A restart runs the hooks of the
// drop-ins, and then keeps the config that containerd would read as /run/started.toml.
func (n *node) serve(command, config string) {
	n.program("systemctl", fmt.Sprintf(`export CONFIG=%s
case $1 in
show) echo 'ExecStart={ path=/usr/bin/containerd ; argv[]=%s ; ignore_errors=no ; pid=0 }' ;;
restart)
  sed -n 's/^ExecStartPre=+//p' /etc/systemd/system/containerd.service.d/*.conf | sh -e || exit 1
  [ ! -f $CONFIG ] || cat $CONFIG >/run/started.toml ;;
is-active) exit 3 ;;
esac`, cmp.Or(config, "/etc/containerd/config.toml"), command))
}

// program puts a script in the place of one of the node's programs.
func (n *node) program(name, script string) {
	harness.Check(n.T, os.Chmod(n.Write("bin/"+name, "#!/bin/sh\n"+script), 0o755))
}

// run runs a script in which /etc, /run and /opt are the node's, and /opt is read-only.
func (n *node) run(script string) harness.Result {
	const mounts = "mkdir -p run opt && cp -a /etc/alternatives etc/ && mount --bind run /run && mount --bind -o ro opt /opt && " +
		"mount --bind etc /etc || exit 9\n"
	return n.Try("unshare", "--map-root-user", "--mount", "sh", "-c", mounts+"PATH=$PWD/bin:$PATH:/usr/sbin:/sbin\n"+script)
}

func (n *node) boot() {
	n.T.Helper()
	if result := n.run(strings.Join(n.commands, "\n")); result.Code != 0 {
		n.T.Fatalf("the node's commands fail: %+v", result)
	}
}

func TestContainerdReadsTheHostsFiles(t *testing.T) {
	t.Parallel()
	needTools(t, "containerd")
	const (
		certs  = "/etc/containerd/certs.d"
		first  = "io.containerd.grpc.v1.cri"
		second = "io.containerd.cri.v1.images"
		// Other plugins of containerd 2 have fields of like names.
		third = "version = 3\n[plugins]\n  [plugins.'io.containerd.nri.v1.nri']\n    plugin_config_path = ''\n" +
			"  [plugins.'io.containerd.transfer.v1.local']\n    config_path = ''\n"
	)
	defaults := harness.NewUser(t).Run("containerd", "config", "default").Stdout
	own := strings.Replace(defaults, ` config_path = ""`, ` config_path = "/etc/containerd/own"`, 1)
	for name, c := range map[string]struct{ config, plugin, want string }{
		"no file":  {"", first, certs},
		"defaults": {defaults, first, certs},
		"no table": {"version = 2\n[plugins.\"" + first + "\"]\n  sandbox_image = \"pause\"\n", first, certs},
		"no field": {"version = 2\r\n[plugins.\"" + first + "\".registry] # ours\r\n[timeouts]\r\n", first, certs},
		"old mirrors": {
			"version = 2\n[plugins.\"" + first + "\".registry.mirrors.\"docker.io\"]\n  endpoint = [\n\"https://a.test\"]\n",
			first, certs,
		},
		"own folder": {own, first, "/etc/containerd/own"},
		"no version": {"root = \"/var/lib/containerd\"\n", "cri", certs},
		"2.0":        {third + "  [plugins.'" + second + "'.registry]\n    config_path = ''\n", second, certs},
		"2.2": {
			third + "  [plugins.'" + second + "'.registry]\n    config_path = '" + certs + ":/etc/docker/certs.d'\n", second, certs,
		},
		"2 no table": {third, second, certs},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, "REGISTRY_MIRROR=mirror.test")
			if c.config != "" {
				n.Write("etc/containerd/config.toml", c.config)
			}
			n.boot()
			once := n.Read("etc/containerd/config.toml")
			n.boot()
			read := n.Read("etc/containerd/config.toml")
			if read != once {
				t.Errorf("a second run changes\n%s\nto\n%s", once, read)
			}
			if c.plugin == first {
				read = n.Run("containerd", "--config", "etc/containerd/config.toml", "config", "dump").Stdout
			}
			var config struct {
				Plugins map[string]struct {
					Registry struct {
						ConfigPath string `toml:"config_path"`
						Mirrors    map[string]struct{}
					}
				}
			}
			harness.Must(toml.Decode(read, &config))(t)
			if registry := config.Plugins[c.plugin].Registry; registry.ConfigPath != c.want || len(registry.Mirrors) > 0 {
				t.Errorf("got %+v from\n%s", registry, read)
			}
			harness.Contains(t, n.Read(c.want+"/_default/hosts.toml"), "mirror.test")
		})
	}
}

func TestContainerdStartsWithTheMirror(t *testing.T) {
	t.Parallel()
	needTools(t, "containerd", "systemd-analyze")
	const (
		image   = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n  sandbox_image = \"the-image-has-this\"\n"
		install = "cp /opt/config.toml /etc/containerd/config.toml && systemctl restart containerd"
	)
	for name, c := range map[string]struct{ command, config, later string }{
		"a later command writes the config":    {"/usr/bin/containerd", "", install},
		"a variable names a read-only config":  {"/usr/bin/containerd --config ${CONFIG}", "/opt/config.toml", ""},
		"a flag names a read-only config":      {"/usr/bin/containerd --config=/opt/config.toml --log-level info", "/opt/config.toml", ""},
		"a read-only config, and a new start":  {"/usr/bin/containerd -c $CONFIG", "/opt/config.toml", "systemctl restart containerd"},
		"a config elsewhere, which is written": {"/usr/bin/env A=$B containerd --config /etc/other.toml", "/etc/other.toml", ""},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, "REGISTRY_MIRROR=mirror.test")
			n.serve(c.command, c.config)
			n.Write("opt/config.toml", image)
			n.Write("etc/other.toml", image)
			n.commands = append(n.commands, c.later)
			n.boot()
			harness.Contains(t, n.Run("containerd", "--config", "run/started.toml", "config", "dump").Stdout,
				`config_path = "/etc/containerd/certs.d"`, "the-image-has-this")
			if n.Read("opt/config.toml") != image {
				t.Error("the read-only config has changed")
			}
		})
	}
	t.Run("containerd is not installed yet", func(t *testing.T) {
		n := newNode(t, "REGISTRY_MIRROR=mirror.test")
		n.program("systemctl", `[ "$1" = daemon-reload ]`)
		if result := n.run("set -e; PATH=$PWD/bin\n" + strings.Join(n.commands, "\n")); result.Code != 0 {
			t.Errorf("the commands stop before the one that installs it: %+v", result)
		}
		harness.Contains(t, n.unit("containerd"), "ExecStartPre:", "Command Line: /bin/sh /etc/containerd/use-certs-d.sh\n")
	})
}

func TestContainerdPullsFromTheMirror(t *testing.T) {
	t.Parallel()
	needTools(t, "containerd", "ctr")
	registry := harness.StartRegistry(t)
	harness.PushImage(t, registry.Host+"/app:v1",
		harness.Layer{MediaType: "application/vnd.oci.image.layer.v1.tar", Data: harness.Tar(t, "a", "b")})
	mirror := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "p@ss" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		registry.Config.Handler.ServeHTTP(w, r)
	}))
	defer mirror.Close()
	ca := strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw})), "\n", `\n`)
	n := newNode(t, "REGISTRY_MIRROR=https://me:p%40ss@"+mirror.Listener.Addr().String(), "REGISTRY_CA="+ca)
	n.boot()
	if mode := harness.Must(os.Stat(n.Path("etc/containerd/certs.d/_default/hosts.toml")))(t).Mode(); mode != 0o600 {
		t.Errorf("the password is in a file of mode %s", mode)
	}
	socket := n.Path("c.sock")
	background(t, n.Command("containerd", "--address", socket, "--root", n.Path("root"), "--state", n.Path("state"), "--config",
		n.Write("daemon.toml", "version = 2\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\", \"io.containerd.internal.v1.opt\"]\n")))
	// Nothing listens at the image's own registry. containerd 1.6 knows _default only under that registry's name.
	harness.Check(t, os.Symlink("_default", n.Path("etc/containerd/certs.d/127.0.0.1:1")))
	result := n.run("ctr --address " + socket + " content fetch --hosts-dir /etc/containerd/certs.d 127.0.0.1:1/app:v1")
	if result.Code != 0 {
		t.Errorf("%+v", result)
	}
}

// unit returns systemd's own dump of a service with the node's drop-ins.
func (n *node) unit(service string) string {
	file := n.Write("etc/systemd/system/"+service+".service", "[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/true\n")
	return n.With("SYSTEMD_LOG_LEVEL=debug", "SYSTEMD_UNIT_PATH="+filepath.Dir(file)).Run("systemd-analyze", "verify", file).Stdout
}

func TestSystemdReadsTheProxy(t *testing.T) {
	t.Parallel()
	needTools(t, "systemd-analyze")
	const proxy, logins = "http://me:hunter2%40$x';@proxy.test:3128", "/etc/lcm/proxy.env"
	n := newNode(t, "NODE_HTTP_PROXY="+proxy, "NODE_HTTPS_PROXY=http://open.test", "NODE_NO_PROXY=*.corp.test")
	for _, service := range []string{"containerd", "kubelet"} {
		unit := n.unit(service)
		harness.Contains(t, unit, "EnvironmentFile: "+logins+"\n", "Environment: HTTPS_PROXY=http://open.test\n",
			"Environment: NO_PROXY=*.corp.test,localhost,")
		if strings.Contains(unit, "hunter2") {
			t.Errorf("any user can ask systemd for the password:\n%s", unit)
		}
	}
	if mode := harness.Must(os.Stat(n.Path(logins)))(t).Mode(); mode != 0o600 {
		t.Errorf("the password is in a file of mode %s", mode)
	}
	// systemd reads os-release with the parser that it has for an EnvironmentFile.
	n.With("SYSTEMD_OS_RELEASE="+n.Path(logins)).Run("systemd-analyze", "condition",
		`ConditionOSRelease="HTTP_PROXY=`+strings.ReplaceAll(proxy, "%", "%%")+`"`)
}

func TestKubeletReachesTheAPIServerWithoutTheProxy(t *testing.T) {
	t.Parallel()
	needTools(t, "systemd-analyze")
	const join = "discovery:\n  bootstrapToken:\n    apiServerEndpoint: "
	for name, c := range map[string]struct{ file, config, endpoint string }{
		"init":        {"run/kubeadm/kubeadm.yaml", "controlPlaneEndpoint: lb-1.cloud.test:6443\n", "lb-1.cloud.test"},
		"join":        {"run/kubeadm/kubeadm-join-config.yaml", join + "172.18.0.3:6443\n", "172.18.0.3"},
		"IPv6":        {"run/kubeadm/kubeadm-join-config.yaml", join + "'[fd00::3]:6443'\n", "[fd00::3]"},
		"Ignition":    {"etc/kubeadm.yml", join + "lb.test:443\n", "lb.test"},
		"kubeconfig":  {"etc/kubeadm.yml", "discovery:\n  file:\n    kubeConfigPath: /etc/discovery.conf\n", "file.test"},
		"placeholder": {"etc/kubeadm.yml", join + "${HOST}%i:443\n", "192.0.2.7"},
		"no config":   {"etc/other", "", "192.0.2.7"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, "NODE_HTTPS_PROXY=http://proxy.test:3128")
			n.Write(c.file, c.config)
			n.Write("etc/discovery.conf", "clusters:\n- cluster:\n    server: https://file.test:6443/\n")
			n.program("ip", "echo '2: eth0    inet 192.0.2.7/24 brd 192.0.2.255 scope global eth0'")
			n.boot()
			env := map[string]string{}
			for _, match := range regexp.MustCompile(`Environment: (\w+)=(.*)`).FindAllStringSubmatch(n.unit("kubelet"), -1) {
				env[match[1]] = match[2]
			}
			// This is the code with which the kubelet chooses.
			choose := (&httpproxy.Config{HTTPSProxy: env["HTTPS_PROXY"], NoProxy: env["NO_PROXY"]}).ProxyFunc()
			for host, direct := range map[string]bool{c.endpoint: true, "192.0.2.7": true, "a.svc": true, "registry.test": false} {
				if proxy := harness.Must(choose(&url.URL{Scheme: "https", Host: host + ":6443"}))(t); (proxy == nil) != direct {
					t.Errorf("%s is reached through %v, with %v", host, proxy, env)
				}
			}
		})
	}
}

func TestAPIServerWritesTheAuditLog(t *testing.T) {
	t.Parallel()
	n := newNode(t, "ENABLE_AUDIT_LOGGING=true", "APISERVER_EXTRA_ARGS=event-ttl=2h profiling=false")
	var flags []string
	for _, flag := range harness.At(n.config, "clusterConfiguration.apiServer.extraArgs").([]any) {
		value := harness.At(flag, "value").(string)
		if filepath.IsAbs(value) {
			value = n.Path(value)
		}
		flags = append(flags, fmt.Sprint(harness.At(flag, "name"), "=", value))
	}
	secret := object("v1", "Secret")
	secret.SetNamespace("default")
	secret.SetName("audited")
	secret.Object["stringData"] = map[string]any{"word": "never-logged"}
	harness.Check(t, startAPIServer(t, flags...).Create(t.Context(), secret))
	eventually(t, func() error {
		log := n.Read("var/log/kubernetes/audit/audit.log")
		if !strings.Contains(log, `"name":"audited"`) || strings.Contains(log, "never-logged") {
			return fmt.Errorf("the log lacks the request, or holds its body: %.500s", log)
		}
		return nil
	})
}
