package boot

import (
	"fmt"
	"strings"
	"testing"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"
)

func describe(problems []Problem) string {
	var lines []string
	for _, problem := range problems {
		field := problem.Field[strings.LastIndex(problem.Field, ".")+1:]
		certainty := []string{"certain", "likely", "unchecked"}[problem.Certainty]
		lines = append(lines, strings.TrimSpace(certainty+" "+field+" "+problem.Nearest))
	}
	return strings.Join(lines, "; ")
}

func parseConfig(t *testing.T, text string) *bootstrapv1.KubeadmConfigSpec {
	t.Helper()
	config := new(bootstrapv1.KubeadmConfigSpec)
	if err := yaml.UnmarshalStrict([]byte(text), config); err != nil {
		t.Fatal(err)
	}
	return config
}

func TestCheck(t *testing.T) {
	api := func(name, value string) string {
		return fmt.Sprintf("clusterConfiguration: {apiServer: {extraArgs: [{name: %q, value: %q}]}}", name, value)
	}
	kubelet := func(name, value string) string {
		return fmt.Sprintf("joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: %q, value: %q}]}}", name, value)
	}
	etcdDisk := func(filesystem, folder string) string {
		return fmt.Sprintf("diskSetup: {filesystems: [{device: /dev/sdb, filesystem: %s, label: etcd}]}\nmounts: [[LABEL=etcd, %s]]",
			filesystem, folder)
	}
	const kubeVIP = "files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: 'kube-vip reads /etc/kubernetes/admin.conf'}]"
	for _, test := range []struct{ version, config, want string }{
		{"v1.32.0", api("cloud-provider", "external"), ""},
		{"v1.33.0", api("cloud-provider", "external"), "certain extraArgs[cloud-provider]"},
		{"v1.99.0", api("cloud-provider", "external"), "unchecked"},
		{"v1.34.0", api("audit-log-pth", "/a"), "certain extraArgs[audit-log-pth] audit-log-path"},
		{"v1.34.0", api("audit_log_maxage", "30"), ""},
		{"v1.34.0", api("audit-log-maxage", "{{ ds.age }}"), ""},
		{"v1.34.0", api("tls-min-version", "1.2"), "certain extraArgs[tls-min-version]"},
		{"v1.34.0", kubelet("register-with-taints", "a=b:NoSchedule,c:NoExecute"), ""},
		{"v1.34.0", api("--profiling", "false"), "certain extraArgs[--profiling]"},
		{"v1.34.0", api("enable-admission-plugins", "NodeRestriction,PodSecurityPolicy"), "certain extraArgs[enable-admission-plugins]"},
		{"v1.34.0", api("feature-gates", "kube:AllAlpha=true"), ""},
		{"v1.34.0", api("feature-gates", "AllAlpha"), "certain extraArgs[feature-gates]"},
		{"v1.34.0", kubelet("pod-infra-container-image", "pause"), ""},
		{"v1.35.0", kubelet("pod-infra-container-image", "pause"), "certain kubeletExtraArgs[pod-infra-container-image]"},
		{"v1.34.0", kubelet("node-labels", "node-role.kubernetes.io/worker="), "certain kubeletExtraArgs[node-labels]"},
		{"v1.34.0", kubelet("node-labels", "a=b, c=d"), "likely kubeletExtraArgs[node-labels]"},
		{"v1.34.0", kubelet("gone", "") + "\npreKubeadmCommands: [sed -i /gone/d /run/kubeadm/kubeadm.yaml]",
			"likely kubeletExtraArgs[gone]"},
		{"v1.34.0", "joinConfiguration: {nodeRegistration: {name: '@@A@@'}}\npreKubeadmCommands: [sed -i s/@@A@@/a/ /etc/kubeadm.yml]", ""},
		{"v1.34.0", "joinConfiguration: {nodeRegistration: {ignorePreflightErrors: [all, Swap]}}", "certain ignorePreflightErrors"},
		{"v1.34.0", "clusterConfiguration: {etcd: {external: {endpoints: ['http://a'], caFile: /a}}}", "certain endpoints[0]"},
		{"", `users: [{name: a, sudo: "ALL=(ALL) NOPASSWD:ALL", groups: "a, b", passwd: "$6$a/b."}]`, ""},
		{"", `users: [{name: a, sudo: "ALL=(ALL) NOPASSWD: ALL"}]`, "certain sudo"},
		{"", `users: [{name: a, sudo: "['ALL=(ALL) NOPASSWD: ALL']"}]`, ""},
		{"", `users: [{name: a, gecos: "Room #4"}]`, "likely gecos"},
		{"", `users: [{name: a, sshAuthorizedKeys: ["ssh-rsa AAAA a\nssh-rsa AAAB b"]}]`, "certain sshAuthorizedKeys[0]"},
		{"", `users: [{name: a, sshAuthorizedKeys: ["ssh-rsa AAAA a ssh-rsa AAAAB b", "ssh-rsa AAAA a\n"]}]`,
			"likely sshAuthorizedKeys[0]"},
		{"", `files: [{path: /a, content: "  a\nb"}, {path: /b, content: "  a\n  b\r\n"}]`, "certain content"},
		{"", `preKubeadmCommands: ["echo ${#list[@]}", "echo {{ ds.meta_data.hostname }}"]`, "likely preKubeadmCommands[0]"},
		{"", `preKubeadmCommands: ["echo {{ .endpoint }}"]`, "unchecked preKubeadmCommands[0]"},
		{"v1.34.0", "initConfiguration: {localAPIEndpoint: {advertiseAddress: '[[[ .NodeIP ]]]'}}", ""},
		{"v1.34.0", api("authentication-config", "/etc/auth.yaml"), "certain extraArgs[authentication-config]"},
		{"v1.34.0", api("authentication-config", "/etc/kubernetes/pki/auth.yaml"), ""},
		{"v1.34.0", api("audit-log-path", "/var/log/audit.log"), ""},
		{"v1.34.0", kubelet("gone", "") + "\npreKubeadmCommands: ['sed -i /swap/d /etc/fstab; test -f /run/kubeadm/kubeadm.yaml']",
			"certain kubeletExtraArgs[gone]"},
		{"", "joinConfiguration: {nodeRegistration: {taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]}}",
			"certain taints[1]"},
		{"", "joinConfiguration: {nodeRegistration: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}}", ""},
		{"", etcdDisk("ext4", "/var/lib/etcd"), "certain mounts[0]"},
		{"", etcdDisk("xfs", "/var/lib/etcd"), ""},
		{"", etcdDisk("ext4", "/var/lib/etcddisk"), ""},
		{"", etcdDisk("ext4", "/var/lib/etcd") + "\npreKubeadmCommands: [rmdir /var/lib/etcd/lost+found]", ""},
		{"v1.34.0", kubelet("max-pods", "N") + "\npreKubeadmCommands: [bash /a]\n" +
			"files: [{path: /a, encoding: base64, content: c2VkIC1pIHMvTi85LyAvZXRjL2t1YmVhZG0ueW1s}]",
			"likely kubeletExtraArgs[max-pods]"},
		{"v1.29.0", kubeVIP, "likely content"},
		{"v1.28.9", kubeVIP, ""},
		{"v1.29.0", kubeVIP + "\npreKubeadmCommands: [sed -i s/admin.conf/super-admin.conf/ /etc/kubernetes/manifests/kube-vip.yaml]", ""},
		{"", `{format: ignition, ignition: {containerLinuxConfig: {additionalConfig: "systemd: {units: []}"}}}`, ""},
		{"", `{format: ignition, ignition: {containerLinuxConfig: {additionalConfig: "systemd: ["}}}`, "certain additionalConfig"},
	} {
		t.Run(test.config, func(t *testing.T) {
			problems := Check(Node{Config: parseConfig(t, test.config), Version: test.version, ControlPlane: true})
			if got := describe(problems); got != test.want {
				t.Errorf("got %q, want %q: %v", got, test.want, problems)
			}
		})
	}
}

func TestNodeMask(t *testing.T) {
	for _, test := range []struct{ pods, flag, value, want string }{
		{"10.0.0.0/25", "v", "2", "certain cidrBlocks[0]"},
		{"10.0.0.0/25", "node-cidr-mask-size-ipv4", "26", ""},
		{"10.0.0.0/25", "allocate-node-cidrs", "false", ""},
		{"fd00::/32", "node-cidr-mask-size-ipv4", "26", "certain cidrBlocks[0]"},
	} {
		var config bootstrapv1.KubeadmConfigSpec
		config.ClusterConfiguration.ControllerManager.ExtraArgs = []bootstrapv1.Arg{{Name: test.flag, Value: &test.value}}
		if got := describe(CheckNetwork(Network{Pods: []string{test.pods}}, &config)); got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}

func TestCheckJoin(t *testing.T) {
	const first = "initConfiguration: {localAPIEndpoint: {bindPort: 443}}\n"
	for _, test := range []struct {
		config string
		port   int32
		want   string
	}{
		{first, 0, "likely bindPort"},
		{first, 443, ""},
		{first + "joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 443}}}", 0, ""},
		{"joinConfiguration: {patches: {directory: /a}}", 0, "likely directory"},
		{"initConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}", 0,
			"likely kubeletExtraArgs"},
	} {
		if got := describe(CheckJoin(parseConfig(t, test.config), test.port)); got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}

func TestEditsConfig(t *testing.T) {
	for script, want := range map[string]bool{
		"sed -i s/a/b/ /run/kubeadm/kubeadm.yaml":                                     true,
		"envsubst < /etc/kubeadm.yml > /tmp/a":                                        true,
		"mv /tmp/a /etc/kubeadm.yml":                                                  true,
		"cat >> /run/kubeadm/kubeadm.yaml <<EOF\na\nEOF":                              true,
		`for f in /run/kubeadm/*.yaml; do sed -i s/a/b/ "$f"; done`:                   true,
		"sed -i /swap/d /etc/fstab && test -f /run/kubeadm/kubeadm.yaml":              false,
		"if [ -f /run/kubeadm/kubeadm.yaml ]; then\n sed -i /swap/d /etc/fstab\nfi\n": false,
		"cp /run/kubeadm/kubeadm.yaml /tmp/copy":                                      false,
	} {
		if editsConfig(script) != want {
			t.Errorf("%q: want %v", script, want)
		}
	}
}

func TestIgnitionGivesItsReason(t *testing.T) {
	config := parseConfig(t, `{format: ignition, ignition: {containerLinuxConfig: {strict: true, additionalConfig: "systemdd: hunter2"}}}`)
	problems := Check(Node{Config: config})
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "key: systemdd") || strings.Contains(problems[0].Message, "hunter2") {
		t.Errorf("got %v", problems)
	}
}
