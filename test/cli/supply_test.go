package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestRotatedKeysAndSignedIncludes(t *testing.T) {
	t.Parallel()
	user, registry, old, next := newUser(t), harness.StartRegistry(t), harness.NewSigner(t), harness.NewSigner(t)
	user.Write("old.pub", old.Public)
	user.Write("next.pub", next.Public)
	user.Write("both.pub", strings.ReplaceAll(old.Public+"\n"+next.Public, "\n", "\r\n"))
	bundle := strings.TrimSpace(user.LCM("bundle", "push", "fixtures/infrastructure-acme/v1.0.0", "oci://"+registry.Host+"/acme").Stdout)
	next.Sign(t, bundle)
	write := func(spec string) string {
		return user.Write("bom.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {"+spec+"}}")
	}
	entry := func(fields string) string {
		return write(fmt.Sprintf("providers: [{name: infrastructure-acme, version: v1.0.0, %s}]",
			strings.ReplaceAll(fields, "SOURCE", bundle)))
	}
	user.Write("top/provider.yaml", "{apiVersion: lcm/v1, kind: Provider}")
	for fields, failure := range map[string]string{
		"source: 'SOURCE', publicKey: both.pub":                             "",
		"source: 'SOURCE', publicKey: old.pub, verify: {keys: [next.pub]}":  "",
		"source: top, base: {source: 'SOURCE', verify: {keys: [next.pub]}}": "",
		"source: top, base: {source: 'SOURCE', verify: {keys: [old.pub]}}":  "not signed with the given public key",
		"source: top, base: {verify: {keys: [old.pub]}}":                    "the bundle has no base",
		"source: 'SOURCE', verify: {keys: [old.pub]}":                       "not signed with the given public key",
		"source: 'SOURCE', verify: {}":                                      "verify is empty",
		"source: 'SOURCE', verify: null":                                    "verify is empty",
		"source: 'SOURCE', verify: {identities: [{issuer: a}]}":             "needs both",
	} {
		if pull := []string{"provider", "pull", "--bom", entry(fields)}; failure == "" {
			user.LCM(pull...)
		} else {
			user.Refused(failure, pull...)
		}
	}
	user.Write("top/provider.yaml", "{apiVersion: lcm/v1, kind: Provider, spec: {base: {source: '"+bundle+
		"', verify: {keys: [../old.pub]}}}}")
	user.Refused("not signed with the given public key", "provider", "pull", "--bom", entry("source: top, base: {source: 'SOURCE'}"))
	base := strings.TrimSpace(user.LCM("bom", "push", "oci://"+registry.Host+"/base:v1", "--bom",
		entry("source: 'SOURCE', verify: {keys: [old.pub, next.pub]}")).Stdout)
	harness.Contains(t, user.LCM("bundle", "verify", "acme", "--bom", base).Stdout, "Signed by:", "the key sha256:")
	team := write("include: [{source: 'oci://" + registry.Host + "/base:v1', verify: {keys: [old.pub]}}]")
	user.Refused("is not signed", "provider", "list", "--bom", team)
	old.Sign(t, base)
	user.LCM("bom", "lock", "--bom", team)
	harness.Contains(t, user.LCM("bom", "diff", team, base).Stdout, "security", "dropped  signer")
	user.Refused("a comment in", "bom", "push", "oci://"+registry.Host+"/team:v1", "--bom",
		user.Write("noted.yaml", user.Read("bom.yaml")+"\n# Our token: see the wiki\n# ACME_PASSWORD: hunter22\n"))
	pushed := strings.TrimSpace(user.LCM("bom", "push", "oci://"+registry.Host+"/team:v1", "--bom", team).Stdout)
	harness.Check(t, os.Remove(user.Path("old.pub")))
	user.Cold().LCM("provider", "pull", "--bom", pushed)
	next.Sign(t, base)
	user.Cold().Refused("not signed with the given public key", "provider", "pull", "--bom", pushed)
}

// imageUser returns a user whose one plan names the container image app:v1, and what publishes that for two platforms.
func imageUser(t *testing.T) (user *harness.User, image string, publish func(content string) ocispec.Descriptor) {
	user, image = harness.NewUser(t), harness.StartRegistry(t).Host+"/app"
	user.Write("acme/cluster-template.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {image: '"+image+":v1'}}")
	user = user.With("LCM_BOM=" + user.Write("bom.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-acme, version: v1.0.0, source: ./acme}]}}"))
	return user, image, func(content string) ocispec.Descriptor {
		var children []ocispec.Descriptor
		for _, architecture := range []string{"amd64", "arm64"} {
			child := harness.PushImage(t, image+":"+architecture,
				harness.Layer{MediaType: "application/octet-stream", Data: []byte("base of " + architecture)},
				harness.Layer{MediaType: "application/octet-stream", Data: []byte(content + " of " + architecture)})
			child.Platform = &ocispec.Platform{OS: "linux", Architecture: architecture}
			children = append(children, child)
		}
		return harness.PushIndex(t, image+":v1", children...)
	}
}

func TestSmallerCopies(t *testing.T) {
	t.Parallel()
	user, _, publish := imageUser(t)
	inside := "oci://" + harness.StartRegistry(t).Host
	holds := func(file string, want ...bool) {
		t.Helper()
		for i, layer := range []string{"base of amd64", "base of arm64", "january of amd64", "february of amd64"} {
			if strings.Contains(user.Read(file), layer) != want[i] {
				t.Errorf("%s has the layer %q: %t", file, layer, !want[i])
			}
		}
	}
	publish("january")
	user.Refused("none of the given platforms", "bom", "copy", "january.tar", "--images", "--platform", "linux/s390x")
	user.LCM("bom", "copy", "january.tar", "--images", "--platform", "linux/amd64")
	holds("january.tar", true, false, true, false)
	publish("february")
	user.LCM("bom", "copy", "february.tar", "--images", "--platform", "linux/amd64", "--since", "january.tar")
	holds("february.tar", false, false, false, true)
	user.LCM("bom", "copy", "march.tar", "--images", "--platform", "linux/amd64", "--since", "february.tar")
	holds("march.tar", false, false, false, false)

	user.Refused("put that one into the same repository first", "bom", "copy", inside+"/bom:v2", "--bom", "february.tar")
	user.LCM("bom", "copy", inside+"/bom:v1", "--bom", "january.tar")
	user.LCM("bom", "copy", inside+"/bom:v2", "--bom", "february.tar")
	user.Cold().LCM("bom", "copy", "whole.tar", "--bom", inside+"/bom:v2")
	holds("whole.tar", true, false, false, true)
}

func TestLockedImages(t *testing.T) {
	t.Parallel()
	user, image, publish := imageUser(t)
	inside := harness.StartRegistry(t)
	pin := "/app:v1@" + publish("first").Digest.String()
	user.LCM("bom", "lock", "--images")
	moved := publish("second").Digest.String()
	user.LCM("bom", "lock", "--images")
	harness.Contains(t, user.LCM("cluster", "generate", "demo").Stdout, strings.TrimSuffix(image, "/app")+pin)

	// This registry lets no tag be written twice.
	var tags sync.Map
	inside.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/") && !strings.Contains(r.URL.Path, "sha256:") {
			if _, isTaken := tags.LoadOrStore(r.URL.Path, true); isTaken {
				w.WriteHeader(http.StatusPreconditionFailed)
				return
			}
		}
		registry.ServeHTTP(w, r)
	})
	copied := "oci://" + inside.Host + "/bom:v1"
	for range 2 {
		user.LCM("bom", "copy", copied, "--images", "--platform", "linux/amd64")
	}
	name := strings.Fields(user.LCM("bom", "images", "--bom", copied).Stdout)[3]
	harness.Contains(t, name, inside.Host, pin)
	harness.Must(harness.Repository(t, name).Resolve(t.Context(), name))(t)

	user.LCM("bom", "lock", "--update")
	harness.Contains(t, user.LCM("cluster", "generate", "demo").Stdout, moved)
	if said := user.Refused("does not let the tag move", "bom", "copy", copied, "--images").Stderr; strings.Contains(said, "same command") {
		t.Errorf("another try cannot help: %s", said)
	}
}
