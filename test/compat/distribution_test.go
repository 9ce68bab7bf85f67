package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/oci"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// bundleDigest is what the first release printed when it pushed testdata/lcm.v1/acme, and so made testdata/bundle.v1.
const bundleDigest = "sha256:67414b029847c34f80f46c9a398e8c44d6455a193f62bc3134e13a3eff2ba2e3"

// A distribution is a user with a copy of testdata/lcm.v1, whose BOM is in use, and the servers for its sources.
type distribution struct {
	*harness.User
	registry *harness.Registry
	releases *harness.ReleaseServer
}

func newDistribution(t *testing.T) *distribution {
	d := &distribution{
		User:     harness.NewUser(t).With("LCM_BOM=bom.yaml", "ACME_TOKEN=token"),
		registry: harness.StartRegistry(t),
		releases: harness.StartReleaseServer(t, ""),
	}
	harness.Check(t, os.CopyFS(d.Dir, os.DirFS("testdata/lcm.v1")))

	layout := harness.Must(oci.NewFromFS(t.Context(), os.DirFS("testdata/bundle.v1")))(t)
	repository := harness.Repository(t, d.registry.Host+"/acme")
	harness.Must(oras.Copy(t.Context(), layout, "v1.0.0", repository, "v1.0.0", oras.DefaultCopyOptions))(t)
	vendor := harness.NewSigner(t)
	vendor.Sign(t, "oci://"+d.registry.Host+"/acme:v1.0.0@"+bundleDigest)
	d.Write("vendor.pub", vendor.Public)

	for _, file := range harness.Must(os.ReadDir(d.Path("release")))(t) {
		content := d.Read(filepath.Join("release", file.Name()))
		d.releases.Publish("acme/cluster-api-provider-acme/v1.0.0", map[string]string{file.Name(): content})
	}
	d.Write("config/config.yaml", fmt.Sprintf(`mirrors:
  - {from: "oci://registry.example/", to: "oci://%s/"}
  - {from: "https://git.example/", to: "%s/"}
`, d.registry.Host, d.releases.URL))
	return d
}

// edit replaces a text in one of the user's files, to show that a field which holds it has an effect.
func (d *distribution) edit(name, old, replacement string) {
	d.T.Helper()
	content := d.Read(name)
	harness.Contains(d.T, content, old)
	d.Write(name, strings.ReplaceAll(content, old, replacement))
}
