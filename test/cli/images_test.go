package cli_test

import (
	"fmt"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func template(note string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {note: " + note + "}}\n"
}

// bomOf returns a BOM whose one provider has a source, and any more lines of its entry.
func bomOf(source string, more ...string) string {
	return "apiVersion: lcm/v1\nkind: BOM\nspec:\n  providers:\n  - name: infrastructure-acme\n    version: v1.0.0\n    source: " +
		strings.Join(append([]string{source}, more...), "\n    ") + "\n"
}

func TestReadsWhatOthersPublish(t *testing.T) {
	t.Parallel()
	const name = "cluster-template.yaml"
	registry, right, wrong := harness.StartRegistry(t), template("right"), template("wrong")
	tar := func(files ...string) harness.Layer {
		return harness.Layer{MediaType: ocispec.MediaTypeImageLayer, Data: harness.Tar(t, files...)}
	}
	zipped := harness.Gzip(t, harness.Tar(t, "./"+name, right, ".imgpkg/images.yml", ""))
	for title, test := range map[string]struct {
		layers  []harness.Layer
		refusal string
	}{
		"titled":           {layers: []harness.Layer{{MediaType: ocispec.MediaTypeImageLayer, Title: name, Data: []byte(right)}}},
		"tar":              {layers: []harness.Layer{tar(name, right)}},
		"gzip":             {layers: []harness.Layer{{MediaType: ocispec.MediaTypeImageLayerGzip, Data: zipped}}},
		"titled-archive":   {layers: []harness.Layer{{MediaType: "application/x-any", Title: "files.bin", Data: zipped}}},
		"wrapped":          {layers: []harness.Layer{tar("acme/v1/"+name, right)}},
		"later-layer-wins": {layers: []harness.Layer{tar(name, wrong), tar(), tar(name, right)}},
		"whiteout":         {layers: []harness.Layer{tar(name, right, "plans/default/a.yaml", wrong), tar(".wh.plans", "")}},
		"no-bundle":        {layers: []harness.Layer{tar("bin/manager", "x")}, refusal: "found: bin/manager"},
		"no-files":         {layers: []harness.Layer{{MediaType: "application/x-zstd", Data: []byte("x")}}, refusal: "application/x-zstd"},
		"escaping-entry":   {layers: []harness.Layer{tar(name, right, "../x", "x")}, refusal: "outside the bundle"},
		"absolute-entry":   {layers: []harness.Layer{tar(name, right, "/etc/x", "x")}, refusal: "outside the bundle"},
		"escaping-title": {
			layers: []harness.Layer{{MediaType: "text/plain", Title: `..\x`, Data: []byte("x")}}, refusal: "outside the bundle",
		},
		"link": {layers: []harness.Layer{tar(name, "-> /etc/passwd")}, refusal: "is a link"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			reference := registry.Host + "/" + title
			image := harness.PushImage(t, reference+":image", test.layers...)
			attestation := harness.PushImage(t, reference+":attestation",
				harness.Layer{MediaType: "application/vnd.in-toto+json", Data: []byte("{}")})
			image.Platform = &ocispec.Platform{OS: "linux", Architecture: "s390x"}
			attestation.Platform = &ocispec.Platform{OS: "unknown", Architecture: "unknown"}
			harness.PushIndex(t, reference+":index", attestation, image)
			user := harness.NewUser(t)
			for _, tag := range []string{":image", ":index"} {
				args := []string{"cluster", "generate", "demo", "--bom", user.Write("bom.yaml", bomOf("oci://"+reference+tag))}
				if test.refusal != "" {
					user.Refused(test.refusal, args...)
				} else {
					harness.Contains(t, user.LCM(args...).Stdout, "note: right")
				}
			}
		})
	}
}

func TestPins(t *testing.T) {
	t.Parallel()
	registry, user := harness.StartRegistry(t), harness.NewUser(t)
	source := "oci://" + registry.Host + "/acme:v1.0.0"
	push := func(note string) string {
		user.Write("infrastructure-acme/v1.0.0/cluster-template.yaml", template(note))
		_, pin, _ := strings.Cut(strings.TrimSpace(user.LCM("bundle", "push", "infrastructure-acme/v1.0.0", source, "--force").Stdout), "@")
		return pin
	}
	pinned, unpinned := user.Write("pinned.yaml", bomOf(source, "digest: "+push("old"))), user.Write("unpinned.yaml", bomOf(source))
	generate := func(bom string) string { return user.LCM("cluster", "generate", "demo", "--bom", bom).Stdout }
	harness.Contains(t, generate(unpinned), "note: old")

	push("new")
	harness.Contains(t, generate(unpinned), "note: new")
	registry.Requests()
	harness.Contains(t, generate(pinned), "note: old")
	if requests := registry.Requests(); len(requests) > 0 {
		t.Errorf("a warm, pinned run made requests: %v", requests)
	}

	wrong := fmt.Sprintf("sha256:%064d", 1)
	wrongBOM := user.Write("wrong.yaml", bomOf(source, "digest: "+wrong))
	user.Refused("the pinned digest "+wrong+" is not found", "cluster", "generate", "demo", "--bom", wrongBOM)
}

func TestRemoteBOMNamesNoPaths(t *testing.T) {
	t.Parallel()
	registry, user := harness.StartRegistry(t), harness.NewUser(t)
	harness.PushImage(t, registry.Host+"/bom:v1", harness.Layer{MediaType: "text/yaml", Title: "bom.yaml", Data: []byte(bomOf("/etc"))})
	user.Refused("is a local path", "provider", "list", "--bom", "oci://"+registry.Host+"/bom:v1")
}

func TestLockWarnsOfTheBaseOfABase(t *testing.T) {
	t.Parallel()
	p := publish(t)
	tagged, _, _ := strings.Cut(p.acme, "@")
	for dir, base := range map[string]string{"top": "../middle", "middle": tagged} {
		p.Write(dir+"/provider.yaml", "{apiVersion: lcm/v1, kind: Provider, metadata: {name: infrastructure-acme}, "+
			"spec: {version: v1.0.0, base: {source: '"+base+"'}}}")
	}
	harness.Contains(t, p.LCM("bom", "lock", "--bom", p.Write("nested.yaml", bomOf("./top"))).Stderr, "cannot pin "+tagged)
}
