//go:build e2e

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestRegistryWithTLSAndPassword(t *testing.T) {
	t.Parallel()
	const password = "s3cret: word"
	user := harness.NewUser(t)
	user.Certify("tls", "registry.example")
	hash := harness.Must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))(t)
	host := dockerRegistry(t, "REGISTRY_HTTP_TLS_CERTIFICATE="+user.Path("tls/tls.crt"), "REGISTRY_HTTP_TLS_KEY="+user.Path("tls/tls.key"),
		"REGISTRY_AUTH=htpasswd", "REGISTRY_AUTH_HTPASSWD_REALM=test",
		"REGISTRY_AUTH_HTPASSWD_PATH="+user.Write("htpasswd", "me:"+string(hash)))
	login := func(host, password string) {
		auth := base64.StdEncoding.EncodeToString([]byte("me:" + password))
		user.Write("docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, auth))
	}
	push := []string{"bundle", "push", corpus(t, "providers", "infrastructure-gcp", "v1.12.0"), "oci://" + host + "/gcp"}

	user.Refused("caFile", push...)
	user.Write("config/config.yaml", fmt.Sprintf("registries: [{host: %q, plainHTTP: false}]", host))
	user.Refused("give the host a caFile", push...)
	user.Write("config/config.yaml",
		fmt.Sprintf("registries: [{host: %q, caFile: ../tls/tls.crt}, {host: registry.example, caFile: ../tls/tls.crt}]", host))
	user.Refused("docker login", push...)
	login(host, "wrong-word")
	if said := user.Refused("unauthorized", push...).Stderr; strings.Contains(said, "wrong-word") {
		t.Errorf("the message holds the password: %s", said)
	}
	login(host, password)
	user.LCM(push...)
	user.LCM("provider", "add", "oci://"+host+"/gcp:v1.12.0", "--bom", "bom.yaml")
	user.Cold().LCM("bom", "copy", "oci://"+host+"/copy:v1", "--bom", "bom.yaml")
	user.Cold().LCM("provider", "pull", "--bom", "oci://"+host+"/copy:v1")

	// No proxy is used for loopback, so this one takes a made-up name to the registry.
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, err := net.Dial("tcp", host)
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if err != nil || hijackErr != nil {
			t.Error(err, hijackErr)
			return
		}
		defer server.Close()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer proxy.Close()
	login("registry.example", password)
	user.Cold().With("https_proxy="+proxy.URL).LCM("bundle", "pull", "oci://registry.example/gcp:v1.12.0", "pulled")
	if tunnels.Load() == 0 {
		t.Error("the proxy was not used")
	}
}

func TestCosign(t *testing.T) {
	t.Parallel()
	needTools(t, "cosign", "oras")
	for name, flags := range map[string][]string{
		"bundle": {"--signing-config", "sc.json", "--trusted-root", "tr.json"},
		"legacy": {"--use-signing-config=false", "--tlog-upload=false", "--new-bundle-format=false"},
	} {
		t.Run(name, func(t *testing.T) {
			user, host, far := harness.NewUser(t).With("COSIGN_PASSWORD="), dockerRegistry(t), dockerRegistry(t)
			user.Write("tr.json", `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`)
			user.Write("sc.json",
				`{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json","rekorTlogConfig":{},"tsaConfig":{}}`)
			cosign := func(verb, key, pushed string, more ...string) {
				if user.Try("test", "-f", key+".key").Code != 0 {
					user.Run("cosign", "generate-key-pair", "--output-key-prefix", key)
				}
				reference := strings.TrimPrefix(strings.TrimSpace(pushed), "oci://")
				user.Run("cosign", slices.Concat([]string{verb, "-y", "--key", key + ".key"}, flags, more, []string{reference})...)
			}
			pushed := user.LCM("bundle", "push", corpus(t, "providers", "infrastructure-gcp", "v1.12.0"), "oci://"+host+"/gcp").Stdout
			user = user.With("LCM_BOM=" + user.Write("bom.yaml",
				"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-gcp, version: v1.12.0, "+
					"publicKey: vendor.pub, source: 'oci://"+host+"/gcp'}]}}"))
			generate := row{provider: "infrastructure-gcp", version: "v1.12.0", plan: "default"}.args(t, "--skip-rule", "boot")

			scan := user.Write("scan.json", `{"safe": false}`)
			cosign("attest", "vendor", pushed, "--type", "https://example.com/scan", "--predicate", scan)
			user.Refused("no valid signature", generate...)
			cosign("sign", "other", pushed)
			user.Refused("not signed with the given public key", generate...)
			cosign("sign", "vendor", pushed)
			want := user.LCM(generate...).Stdout

			bom := "oci://" + host + "/bom:v1"
			cosign("sign", "author", user.LCM("bom", "push", bom).Stdout)
			user.Refused("no valid signature", "provider", "list", "--bom", bom, "--bom-key", "vendor.pub")
			user.LCM("bom", "copy", "copy.tar", "--bom", bom, "--bom-key", "author.pub")
			user.Run("oras", "manifest", "fetch", "--oci-layout", "copy.tar:bom")
			user.Cold().LCM("bom", "copy", "oci://"+far+"/copy:v1", "--bom", "copy.tar")
			_, digest, _ := strings.Cut(strings.TrimSpace(pushed), "@")
			user.Run("cosign", "verify", "--key", "vendor.pub", "--insecure-ignore-tlog", far+"/copy@"+digest)
			for _, from := range []string{bom, "copy.tar", "oci://" + far + "/copy:v1"} {
				cold := user.Cold().With("LCM_BOM="+from, "LCM_BOM_KEY=author.pub")
				if cold.LCM("provider", "pull"); cold.LCM(append(generate, "--offline")...).Stdout != want {
					t.Errorf("%s gives another manifest", from)
				}
			}
		})
	}
}

func TestCopyOfImagesThatShareALayer(t *testing.T) {
	t.Parallel()
	origin, destination, user := harness.StartRegistry(t), dockerRegistry(t), harness.NewUser(t)
	shared := harness.Layer{MediaType: "application/octet-stream", Data: bytes.Repeat([]byte("shared"), 1<<18)}
	for i := range 22 {
		own := harness.Layer{MediaType: shared.MediaType, Data: fmt.Append(nil, i)}
		harness.PushImage(t, fmt.Sprintf("%s/app:v%d", origin.Host, i), shared, own)
	}
	user.Write("acme/cluster-template.yaml",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"+lines(22, "  image%d: "+origin.Host+"/app:v%[1]d\n"))
	user = user.With("LCM_BOM=" + user.Write("bom.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-acme, version: v1.0.0, source: ./acme}]}}"))
	for round := range 3 {
		copied := user.LCM("bom", "copy", fmt.Sprintf("oci://%s/copy%d:v1", destination, round), "--images").Stdout
		if listed := user.LCM("bom", "images", "--bom", strings.TrimSpace(copied)).Stdout; strings.Count(listed, destination) != 22 {
			t.Errorf("the copy has:\n%s", listed)
		}
	}
}
