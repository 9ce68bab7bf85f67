package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const labelOverlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Cluster"}), expects="0+"
---
metadata:
  #@overlay/match missing_ok=True
  labels: {from: folder}
`

// TestCopy carries every kind of source to a file, and from there to a registry and another file.
func TestCopy(t *testing.T) {
	t.Parallel()
	p, vendor := publish(t), harness.NewSigner(t)
	vendor.Sign(t, p.acme)
	p.Write("vendor.pub", vendor.Public)
	p.bom("inner.yaml", "publicKey: vendor.pub")
	p.Write("label/overlays/cluster/label.yaml", labelOverlay)
	p.Write("plans/provider.yaml", "{apiVersion: lcm/v1, kind: Provider, spec: {base: {source: ../fixtures/infrastructure-acme/v1.0.0}}}")
	releases := harness.StartReleaseServer(t, "")
	releases.Publish("org/released/v1.0.0", map[string]string{"cluster-template.yaml": template("released")})
	release := releases.URL + "/org/released/releases/tag/v1.0.0"
	p.Write("bom.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [inner.yaml], providers: [
  {name: overlay-label, version: v1.0.0, source: label},
  {name: overlay-features, version: v1.0.0, source: "builtin://overlay-features"},
  {name: infrastructure-local, version: v1.0.0, source: plans},
  {name: infrastructure-released, version: v1.0.0, source: %q},
  {name: infrastructure-docker, version: v9.0.0, source: "builtin://infrastructure-docker",
   base: {source: fixtures/infrastructure-acme/v1.0.0}},
  {name: infrastructure-gcp, version: v9.0.0, source: "builtin://infrastructure-gcp", base: {source: %[1]q}}]}}`, release))
	output := func(user *harness.User, more ...string) (all string) {
		for _, args := range [][]string{
			{"acme"}, {"local"}, {"released"}, {"docker", "--set", "ENABLE_MHC=true"},
			{"docker", "-p", "default"}, {"gcp", "-p", "default"},
		} {
			all += user.LCM(slices.Concat([]string{"cluster", "generate", "demo", "--validate", "off", "-i"}, args, more)...).Stdout
		}
		return all
	}
	want := output(p.User)
	harness.Contains(t, want, "from: folder")

	p.Refused("FILE.tar", "bom", "copy", "folder")
	p.LCM("bom", "copy", "first.tar")
	p.registry.Close()
	releases.Close()
	for _, dir := range []string{"label", "plans", "fixtures", "vendor.pub"} {
		harness.Check(t, os.RemoveAll(p.Path(dir)))
	}
	far := "oci://" + harness.StartRegistry(t).Host + "/inside/bom:v1"
	p.Cold().LCM("bom", "copy", far, "--bom", "first.tar")
	p.Cold().LCM("bom", "copy", "second.tar", "--bom", far)
	if p.Read("first.tar") != p.Read("second.tar") {
		t.Error("the archive changed on its way through a registry")
	}
	outer := p.Write("outer.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {include: [first.tar]}}")
	for _, args := range [][]string{{"--bom", "first.tar", "--offline"}, {"--bom", far}, {"--bom", outer}} {
		if got := output(p.Cold(), args...); got != want {
			t.Errorf("%v gives other manifests", args)
		}
	}
	_, digest, _ := strings.Cut(p.acme, "@")
	harness.Contains(t, p.LCM("bom", "show", "--bom", far, "-o", "yaml").Stdout, digest, "BEGIN PUBLIC KEY")
	p.Refused("lcm bom copy", "bom", "push", far, "--bom", "first.tar")

	whole := p.Read("first.tar")
	p.Refused("must end in .tar", append(generate, "--bom", p.Write("first.tgz", string(harness.Gzip(t, []byte(whole)))))...)
	p.Cold().Refused("is damaged", append(generate, "--bom", p.Write("short.tar", whole[:len(whole)/2]))...)
	altered := p.Write("altered.tar", strings.ReplaceAll(whole, "ACME_REGION", "ACME_LEGION"))
	p.Cold().Refused("is damaged", append(generate, "--bom", altered)...)
}

func TestCopyResumes(t *testing.T) {
	t.Parallel()
	p, far := publish(t), harness.StartRegistry(t)
	layer := harness.Layer{MediaType: "application/octet-stream", Data: []byte("a layer")}
	harness.PushImage(t, p.registry.Host+"/images/acme/manager:v1.0.0", layer)
	harness.PushImage(t, p.registry.Host+"/images/acme/helper:v2", harness.Layer{MediaType: layer.MediaType, Data: []byte("another")})
	harness.PushImage(t, p.registry.Host+"/images/core/manager:v1.14.0", layer)
	p.Write("config/config.yaml", "mirrors: [{from: oci://registry.example/, to: oci://"+p.registry.Host+"/images/}]")
	deny := func(method, part string) harness.Fault {
		return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			if r.Method == method && strings.Contains(r.URL.Path, part) {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			registry.ServeHTTP(w, r)
		}
	}
	count := func(registry *harness.Registry, parts ...string) int {
		return len(slices.DeleteFunc(registry.Requests(), func(request string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(request, part) })
		}))
	}

	p.registry.Inject(deny(http.MethodGet, "helper/blobs"))
	p.Refused("where it stopped", "bom", "copy", "a.tar", "--images")
	if _, err := os.Stat(p.Path("a.tar")); err == nil {
		t.Error("a failed copy left an archive")
	}
	p.registry.Inject(nil)
	p.registry.Requests()
	p.LCM("bom", "copy", "a.tar", "--images")
	if again := count(p.registry, "GET", "manager/blobs"); again > 0 {
		t.Errorf("%d blobs were downloaded again", again)
	}
	if _, err := os.Stat(p.Path("a.tar.partial")); err == nil {
		t.Error("a finished copy left its folder")
	}

	to := "oci://" + far.Host + "/bom:v1"
	far.Inject(deny(http.MethodPut, "helper/manifests"))
	p.Refused("where it stopped", "bom", "copy", to, "--bom", "a.tar")
	p.Refused("not found", "provider", "list", "--bom", to)
	// A busy server may also refuse an upload that cannot be rewound.
	var refusals atomic.Int32
	far.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Method == http.MethodPut && refusals.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		registry.ServeHTTP(w, r)
	})
	far.Requests()
	p.LCM("bom", "copy", to, "--bom", "a.tar")
	if uploads := count(far, "POST"); uploads > 4 {
		t.Errorf("%d blobs were uploaded; only the BOM's own were missing", uploads)
	}
	p.generates(p.Cold(), "--bom", to)
}

const addonTemplate = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: addon}
data:
  addon.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: addon}
    spec:
      containers:
        - {name: hub, image: "busybox:1.36"}
        - {name: node, image: "registry.example/node:${KUBERNETES_VERSION}"}
`

func TestImages(t *testing.T) {
	t.Parallel()
	user, origin, far := newUser(t).With("ACME_TOKEN=token"), harness.StartRegistry(t), harness.StartRegistry(t)
	template := "fixtures/infrastructure-acme/v1.0.0/cluster-template.yaml"
	user.Write(template, user.Read(template)+addonTemplate)
	listed := strings.Join(strings.Fields(user.LCM("bom", "images", "--offline").Stdout), " ")
	harness.Contains(t, listed, "busybox:1.36 infrastructure-acme", "registry.example/acme/helper:v2",
		"registry.example/acme/manager:v1.0.0",
		"registry.example/node:${KUBERNETES_VERSION} infrastructure-acme KUBERNETES_VERSION")

	harness.Contains(t, user.With("KUBERNETES_VERSION=v1.2.3+corp.1").LCM("bom", "images").Stdout, "registry.example/node:v1.2.3+corp.1 ")

	digests := map[string]string{}
	for _, image := range []string{
		"example/acme/manager:v1.0.0", "example/acme/helper:v2", "example/core/manager:v1.14.0",
		"example/node:v1.34.0", "hub/library/busybox:1.36",
	} {
		platform := harness.PushImage(t, origin.Host+"/"+image, harness.Layer{MediaType: "application/octet-stream", Data: []byte(image)})
		digests[image] = harness.PushIndex(t, origin.Host+"/"+image, platform).Digest.String()
	}
	user.Write("config/config.yaml",
		fmt.Sprintf("mirrors: [{from: registry.example/, to: %s/example}, {from: docker.io, to: %[1]s/hub/}]", origin.Host))
	manifests := func(more ...string) string {
		return user.LCM(slices.Concat(generate, []string{"--kubernetes-version", "v1.34.0"}, more)...).Stdout +
			user.LCM(append([]string{"management-cluster", "generate", "-i", "acme"}, more...)...).Stdout
	}
	mirrored := manifests()
	harness.Contains(t, mirrored, origin.Host+"/hub/library/busybox:1.36", origin.Host+"/example/node:v1.34.0",
		"--helper-image="+origin.Host+"/example/acme/helper:v2")

	harness.Contains(t, user.LCM("bom", "copy", "some.tar", "--images").Stderr, "since KUBERNETES_VERSION has no value")
	user.Refused("node:v1.0.0", "bom", "copy", "none.tar", "--images", "--set", "KUBERNETES_VERSION=v1.0.0")
	user.LCM("bom", "copy", "all.tar", "--images", "--set", "KUBERNETES_VERSION=v1.34.0")
	origin.Close()
	user.Write("config/config.yaml", "")
	to := "oci://" + far.Host + "/inside:v1"
	user.LCM("bom", "copy", to, "--bom", "all.tar")
	moved := strings.NewReplacer(origin.Host+"/hub", far.Host+"/inside/docker.io",
		origin.Host+"/example", far.Host+"/inside/registry.example")
	want := moved.Replace(mirrored)
	if got := manifests("--bom", to); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	copied := harness.Must(harness.Repository(t, far.Host+"/inside/registry.example/node").Resolve(t.Context(), "v1.34.0"))(t)
	if copied.Digest.String() != digests["example/node:v1.34.0"] {
		t.Errorf("the image's digest is now %s", copied.Digest)
	}
	harness.PushImage(t, far.Host+"/inside/registry.example/node:v1.34.0",
		harness.Layer{MediaType: "application/octet-stream", Data: []byte("other")})
	harness.Contains(t, user.LCM("bom", "copy", to, "--bom", "all.tar").Stderr, "node:v1.34.0 moves from")
	harness.Contains(t, user.LCM(append(generate, "--bom", to, "--kubernetes-version", "v1.35.0")...).Stderr,
		"does not hold the container image registry.example/node:v1.35.0")
	harness.Contains(t, user.LCM(append(generate, "--bom", "all.tar", "--kubernetes-version", "v1.34.0")...).Stderr,
		"nodes cannot pull from all.tar")
}
