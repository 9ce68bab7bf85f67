package cli_test

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestTanzuFromARegistry(t *testing.T) {
	t.Parallel()
	user, plain := harness.NewUser(t), harness.StartRegistry(t)
	harness.Check(t, os.CopyFS(user.Path("tkg"), os.DirFS("testdata/tkg")))
	var providers bytes.Buffer
	archive := tar.NewWriter(&providers)
	harness.Check(t, errors.Join(archive.AddFS(os.DirFS(user.Path("tkg/providers"))), archive.Close()))
	layer := func(data []byte) harness.Layer {
		return harness.Layer{MediaType: "application/vnd.docker.image.rootfs.diff.tar.gzip", Data: harness.Gzip(t, data)}
	}
	harness.PushImage(t, plain.Host+"/corp/tanzu_core/provider/provider-templates:v0.25.0-6-g69f03af9", layer(providers.Bytes()))
	for _, version := range []string{"v1.23.8", "v1.24.1"} {
		tkr := strings.ReplaceAll(user.Read("tkg/bom/tkr-bom.yaml"), "v1.23.8", version)
		harness.PushImage(t, plain.Host+"/corp/tkr-bom:"+version+"_vmware.2-tkg.1", layer(harness.Tar(t, "any.yaml", tkr)))
	}
	secure := httptest.NewTLSServer(plain.Config.Handler)
	defer secure.Close()
	repository := secure.Listener.Addr().String() + "/corp"
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))

	args := []string{"cluster", "generate", "demo", "-i", "docker", "-f",
		user.Write("config.yaml", "TKG_CUSTOM_IMAGE_REPOSITORY: "+repository+"\nTKG_CUSTOM_IMAGE_REPOSITORY_CA_CERTIFICATE: "+ca)}
	want := user.LCM(append(args, "--bom", "tkg/bom/tkg-bom.yaml")...).Stdout
	requests := plain.Requests()
	if !strings.Contains(want, repository+"/kind/node") || strings.Contains(strings.Join(requests, " "), "GET") {
		t.Errorf("the folder gave these requests and this output: %v\n%s", requests, want)
	}
	user = user.With("LCM_BOM=" + user.Write("tkg-bom.yaml", user.Read("tkg/bom/tkg-bom.yaml")))
	for _, more := range [][]string{nil, {"--offline"}} {
		if got := user.LCM(append(args, more...)...).Stdout; got != want {
			t.Errorf("%v: got\n%s\nwant\n%s", more, got, want)
		}
	}
	harness.Contains(t, user.LCM(append(args, "--tkr", "v1.24.1+vmware.2-tkg.1")...).Stdout, "kind/node:v1.24.1", `tkr-is-known: "True"`)
	user.Refused("the BOM of TKr v1.25.0", append(args, "--tkr", "v1.25.0")...)

	user = user.With("TKG_CUSTOM_IMAGE_REPOSITORY=" + repository)
	user.Refused("caFile", "provider", "list")
	user.With("TKG_CUSTOM_IMAGE_REPOSITORY_CA_CERTIFICATE=oops").Refused("not a PEM certificate", "provider", "list")
	user.With("TKG_CUSTOM_IMAGE_REPOSITORY_CA_CERTIFICATE="+ca).LCM("bom", "import", "tkg-bom.yaml", "imported")
	harness.Contains(t, user.With("TKG_CUSTOM_IMAGE_REPOSITORY_SKIP_TLS_VERIFY=true").LCM("provider", "list").Stderr, "is not checked")
}
