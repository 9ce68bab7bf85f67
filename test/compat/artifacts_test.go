package compat_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestBundleV1(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	harness.Contains(t, d.LCM("provider", "get", "acme", "-o", "yaml").Stdout,
		"description: Acme's cloud", "contract: v1beta2", "defaultPlan: small", "- default\n- small\n")
	harness.Contains(t, d.LCM(generate("acme")...).Stdout, "kind: AcmeControlPlane", "region: north")

	d.LCM("bundle", "pull", "oci://registry.example/acme:v1.0.0", "pulled")
	if got, want := d.Read("pulled/cluster-template-small.yaml"), d.Read("release/cluster-template-small.yaml"); got != want {
		t.Errorf("pulled\n%s\nwant\n%s", got, want)
	}
	// Pins and signatures name the digest, so the same files must always give the same one.
	for _, folder := range []string{"acme", "pulled"} {
		harness.Contains(t, d.LCM("bundle", "push", folder, "oci://"+d.registry.Host+"/again").Stdout, "@"+bundleDigest)
	}
}

// TestReleaseHash checks a hash of the kind that users' BOMs hold as pins, which must never change.
func TestReleaseHash(t *testing.T) {
	t.Parallel()
	// This is `sha256sum *.yaml | sha256sum` of the files below.
	const pin = "sha256:9c4ece90ca5f27b8cbb19c04182240e05328c5b719fec1627492d7c77a69cc7f"
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {note: %s}}\n"
	files := map[string]string{
		"infrastructure-components.yaml": fmt.Sprintf(template, "components"),
		"manager-linux-amd64":            "not YAML",
	}
	for i := range 60 {
		files[fmt.Sprintf("cluster-template-p%02d.yaml", i)] = fmt.Sprintf(template, fmt.Sprint("plan", i))
	}
	server, user := harness.StartReleaseServer(t, ""), harness.NewUser(t)
	server.Publish("acme/cluster-api-provider-acme/v1.0.0", files)
	user.LCM("provider", "add", server.URL+"/acme/cluster-api-provider-acme/releases/tag/v1.0.0", "--bom", "bom.yaml")
	harness.Contains(t, user.Read("bom.yaml"), "digest: "+pin)
}

func TestCopyV1(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	compressed := harness.Must(os.ReadFile("testdata/copy.v1.tar.gz"))(t)
	archive := harness.Must(gzip.NewReader(bytes.NewReader(compressed)))(t)
	user.Write("stored.tar", string(harness.Must(io.ReadAll(archive))(t)))
	manifest := user.LCM(generate("acme", "--bom", "stored.tar", "--offline", "--validate", "strict")...).Stdout
	harness.Contains(t, manifest, "kind: AcmeCluster", "region: north")
}
