//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func secretStories() map[string]func(*story) {
	return map[string]func(*story){
		"plain-password": (*story).rotatePassword, "class-password": (*story).rotatePassword,
		"plain-leaks": (*story).leakNothing, "class-leaks": (*story).leakNothing,
	}
}

// rotatePassword wants a new password in every machine's bootstrap data, and the old one gone from the server.
func (s *story) rotatePassword() {
	s.create("--set", "REGISTRY_MIRROR=me:first-word@mirror.test")
	before := s.machines()
	s.LCM(s.on("upgrade", "--set", "REGISTRY_MIRROR=me:second-word@mirror.test", "--wait")...)
	for _, machine := range s.machines() {
		name := s.kubectl("get", "machine", machine, "-o", "jsonpath={.spec.bootstrap.dataSecretName}")
		data := s.kubectl("get", "secret", name, "-o", "go-template={{.data.value | base64decode}}")
		if slices.Contains(before, machine) || !reveals(data, "me:second-word") {
			s.t.Errorf("%s does not have the new password", machine)
		}
	}
	if names := s.kubectl("get", "secrets", "-o", "name"); strings.Count(names, "-files-") != 1 {
		s.t.Errorf("there are the Secrets:\n%s", names)
	}
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// reveals reports whether a text has a secret, plain or at any offset in base64.
func reveals(text, secret string) bool {
	for offset := range 3 {
		whole := secret[offset : offset+(len(secret)-offset)/3*3]
		if strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(whole))) {
			return true
		}
	}
	return strings.Contains(text, secret)
}

// A planter gives inputs in which each place for a secret has a new one.
type planter struct {
	*story
	random  *rand.Rand
	planted map[string]string
}

func (p *planter) secret(place string) string {
	secret := fmt.Sprintf("S%016xz", p.random.Uint64())
	p.planted[secret] = place
	return secret
}

func (p *planter) privateKey(place string) string {
	return "-----BEGIN PRIVATE KEY-----\n" + p.secret(place) + "\n-----END PRIVATE KEY-----\n"
}

// give passes a value in one of the ways that there are.
func (p *planter) give(name, value string) []string {
	file := fmt.Sprint("input-", p.random.Uint32())
	switch p.random.IntN(4) {
	case 0:
		return []string{"--set", name + "=" + value}
	case 1:
		return []string{"--set-file", name + "=" + p.Write(file, value)}
	case 2:
		return []string{"--env-file", p.Write(file, name+"='"+value+"'\n")}
	}
	if !strings.HasPrefix(value, "[") {
		value = string(harness.Must(json.Marshal(value))(p.t))
	}
	return []string{"-f", p.Write(file, name+": "+value)}
}

// guarded has the secrets that lcm puts into a Secret.
func (p *planter) guarded() []string {
	files := []map[string]any{
		{"path": "/etc/key.pem", "content": p.privateKey("a node's key")},
		{"path": "/etc/login", "content": "user=me\npassword=" + p.secret("a node's password")},
		{"path": "/etc/cloud.json", "content": `{"aadClientSecret": "` + p.secret("a node's JSON") + `"}` + "\n"},
		{"path": "/etc/marked", "content": "one\n" + p.secret("a marked file") + "\n", "secret": true},
	}
	return slices.Concat(
		p.give("NODE_HTTP_PROXY", "http://me:"+p.secret("the proxy")+"@proxy.test:3128"),
		p.give("NODE_HTTPS_PROXY", "me:"+p.secret("the other proxy")+"@proxy.test:3128"),
		p.give("REGISTRY_MIRROR", "https://me:"+p.secret("the mirror")+"@mirror.test"),
		p.give("NODE_FILES", string(harness.Must(json.Marshal(files))(p.t))),
		p.give("CLUSTER_RESOURCES", "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}, "+
			"stringData: {a: "+p.secret("a resource")+"}}"),
	)
}

// exposed has, each by itself, the secrets that land in a kubeadm config.
func (p *planter) exposed() [][]string {
	overlay := func(name, command string) []string {
		return []string{"--overlay", p.Write(name, commandOverlay(command))}
	}
	p.Write("site/schema.yaml", "#@data/values-schema\n---\nSITE_PASSWORD: ''\n")
	p.Write("site/site.yaml", "#@ load('@ytt:data', 'data')\n"+
		strings.ReplaceAll(commandOverlay("join"), `"join"`, `#@ "join " + data.values.SITE_PASSWORD`))
	return [][]string{
		append(p.give("APISERVER_EXTRA_ARGS", "client-secret="+p.secret("a flag")), "--skip-rule", "boot"),
		overlay("literal.yaml", "login --token "+p.secret("an overlay's command")),
		overlay("encoded.yaml", base64.StdEncoding.EncodeToString([]byte(p.privateKey("an overlay's key")))),
		append(p.give("SITE_PASSWORD", p.secret("an overlay's variable")), "--overlay", "site"),
	}
}

// quietly runs lcm, which must exit with a code and reveal nothing.
func (p *planter) quietly(code int, args ...string) string {
	p.t.Helper()
	result := p.Try("lcm", args...)
	if result.Code != code {
		p.t.Fatalf("%v: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	p.wantClean(strings.Join(args[:2], " "), result.Stdout+result.Stderr)
	return result.Stdout + result.Stderr
}

func (p *planter) wantClean(what, text string) {
	p.t.Helper()
	for secret, place := range p.planted {
		if reveals(text, secret) {
			p.t.Errorf("%s reveals the secret of %s:\n%.4000s", what, place, text)
		}
	}
}

// leakNothing plants secrets, changes them, and takes them out again.
func (s *story) leakNothing() {
	p := &planter{story: s, random: rand.New(rand.NewPCG(1, uint64(len(s.plan)))), planted: map[string]string{}}
	p.folders()
	all := func() []string { return slices.Concat(p.guarded(), slices.Concat(p.exposed()...)) }
	first := all()
	s.Write("old.yaml", s.LCM(s.with("generate", first...)...).Stdout)
	p.quietly(0, s.with("apply", append(first, "-o", "json")...)...)
	for _, format := range []string{"table", "json"} {
		p.quietly(0, s.on("values", "-o", strings.Replace(format, "table", "yaml", 1))...)
		p.quietly(0, s.on("get", "-o", format)...)
		for _, inputs := range [][]string{all(), nil} {
			inputs = append(inputs, "-o", format)
			harness.Contains(s.t, p.quietly(3, s.with("diff", append(inputs, "--exit-code")...)...), "(hidden)")
			p.quietly(1, s.with("apply", inputs...)...)
			p.quietly(0, s.with("generate", append(inputs, "--list-variables")...)...)
		}
		s.Write("new.yaml", s.LCM(s.with("generate", all()...)...).Stdout)
		p.quietly(1, "cluster", "validate", "new.yaml", "--against", "old.yaml", "-o", format)

		// The second BOM has no features, so every secret leaves its objects.
		bare := s.Write("bare.yaml", fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], exclude: [overlay-features]}}",
			s.m.user.Path("in-memory.yaml")))
		fleet := s.Write("fleet.yaml",
			"{CLUSTER_NAME: demo, INFRASTRUCTURE_PROVIDER: docker, KUBERNETES_VERSION: v1.33.1, CLUSTER_PLAN: "+s.plan+"}")
		diff := []string{"bom", "diff", s.m.user.Path("in-memory.yaml"), bare, "--fleet", fleet, "-o", format}
		harness.Contains(s.t, p.quietly(0, append(diff, all()...)...), "files")
	}
	p.quietly(0, s.on("delete", "-y", "--wait")...)
}

// folders wants each place for Secrets to keep them out of all other files.
func (p *planter) folders() {
	needTools(p.t, "sops", "age-keygen")
	p.Run("age-keygen", "-o", "age.key")
	p.Write(".sops.yaml", "creation_rules:\n- age: "+p.Run("age-keygen", "-y", "age.key").Stdout)
	for _, place := range []string{"sops", "separate", "omit"} {
		generate := p.with("generate", "--output-dir", place, "--layout", "gitops", "--secrets", place)
		p.quietly(0, slices.Concat(generate, p.guarded())...)
		for _, inputs := range p.exposed() {
			harness.Contains(p.t, p.quietly(1, slices.Concat(generate, inputs)...), "[secret]")
		}
		root := os.DirFS(p.Path(place))
		harness.Check(p.t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (place != "separate" || !strings.HasSuffix(name, ".secrets.yaml")) {
				p.wantClean(place+"/"+name, p.Read(place+"/"+name))
			}
			return err
		}))
	}
	plain := p.With("SOPS_AGE_KEY_FILE=age.key").Run("sops", "decrypt", "sops/"+p.namespace+"/demo.secrets.yaml").Stdout
	harness.Contains(p.t, plain, "aadClientSecret", "BEGIN PRIVATE KEY", "HTTPS_PROXY")
}
