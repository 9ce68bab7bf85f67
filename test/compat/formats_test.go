package compat_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func generate(provider string, more ...string) []string {
	return append([]string{"cluster", "generate", "demo", "-i", provider}, more...)
}

func TestBOMV1(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	shown := d.LCM("bom", "show", "-o", "yaml").Stdout
	harness.Contains(t, shown, "name: stored", "origin: included.yaml", "version: v1.14.0", "digest: "+bundleDigest)
	if strings.Contains(shown, "addon-unwanted") {
		t.Errorf("the excluded entry is listed:\n%s", shown)
	}
	// No components file has a usual name, and this provider has one only through the entry's base.
	management := d.LCM("management-cluster", "generate", "-i", "rebased", "-b", "-", "-c", "-").Stdout
	harness.Contains(t, management, "name: core-system", "name: acme-manager")
	harness.Contains(t, d.LCM(generate("acme")...).Stdout, "kind: AcmeCluster")

	d.releases.Publish("acme/cluster-api-provider-acme/v1.0.0", map[string]string{"added.yaml": "{}"})
	d.Cold().Refused("but the pin is", generate("rebased")...)
	d.Write("vendor.pub", harness.NewSigner(t).Public)
	d.Cold().Refused("sign", generate("acme")...)
}

func TestProviderV1(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	d.LCM("provider", "remove", "acme")
	d.LCM("provider", "add", "./acme")
	harness.Contains(t, d.LCM("provider", "get", "acme", "-o", "yaml").Stdout, "name: infrastructure-acme", "version: v1.0.0",
		"description: Acme's cloud", "defaultPlan: small", "base: https://git.example/acme/")
	// AcmeHost lacks a template only in the role that the file gives it.
	harness.Contains(t, d.LCM("bundle", "check", "acme").Stdout, "AcmeHostTemplate", "waived: Hosts are enrolled one by one.")

	d.edit("included.yaml", "v1.14.0", "v1.10.0")
	d.edit("core/metadata.yaml", "minor: 14", "minor: 10")
	harness.Contains(t, d.LCM(generate("acme")...).Stderr, ">=1.11")

	d.edit("acme/provider.yaml", "object: acmehosts", "object: others")
	if report := d.Try("lcm", "bundle", "check", "acme").Stdout; strings.Contains(report, "waived") {
		t.Errorf("a waiver for another object counts:\n%s", report)
	}
	d.releases.Publish("acme/cluster-api-provider-acme/v1.0.0", map[string]string{"added.yaml": "{}"})
	d.Cold().Refused("but the pin is", "bundle", "check", "acme")
}

func TestOverlayProviderV1(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	harness.Contains(t, d.LCM(generate("acme", "--set", "TEAM=blue")...).Stdout, "team: blue")
	for field, args := range map[string][]string{
		"activatedBy": generate("acme"),
		"appliesTo":   generate("rebased", "--set", "TEAM=blue"),
	} {
		if strings.Contains(d.LCM(args...).Stdout, "team:") {
			t.Errorf("the overlay ran in spite of %s", field)
		}
	}
}

func TestConfig(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	secure := httptest.NewTLSServer(d.registry.Config.Handler)
	defer secure.Close()
	d.Write("config/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	addresses := strings.NewReplacer("$TLS_REGISTRY", secure.Listener.Addr().String(), "$RELEASES", d.releases.URL)
	d.Write("config/config.yaml", addresses.Replace(d.Read("config.yaml")))

	harness.Contains(t, d.LCM("bom", "images").Stdout, "infrastructure-acme", "infrastructure-rebased")
	management := d.LCM("management-cluster", "generate", "-i", "acme", "-b", "-", "-c", "-").Stdout
	harness.Contains(t, management, "image: mirror.example/images/acme/manager:v1.0.0")

	// Loopback speaks plain HTTP anyway, so the registry acts as the proxy for another name.
	d.Cold().With("http_proxy="+d.registry.URL).LCM("bundle", "pull", "oci://lab.example/acme:v1.0.0", "pulled")
	harness.Contains(t, d.Read("pulled/provider.yaml"), "name: infrastructure-acme")

	d.registry.Inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	start := time.Now()
	d.Cold().Refused("stallTimeout", "bundle", "pull", "oci://registry.example/acme:v1.0.0", "stalled")
	if waited := time.Since(start); waited < 3*time.Second || waited >= 30*time.Second {
		t.Errorf("a stalled transfer ended after %s; the file says 3s, and the default is 30s", waited)
	}
}
