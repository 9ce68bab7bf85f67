package folder

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// A site is a folder under test.
type site struct {
	*testing.T
	dir string
}

func newSite(t *testing.T) site { return site{t, t.TempDir()} }

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

// write wants a run to succeed, and returns its warnings.
func (s site) write(options Options, clusters fleet) string {
	s.Helper()
	options.Dir = s.dir
	_, warnings, err := write(s.T, options, clusters)
	s.check(err)
	return warnings
}

// refuse wants a run to fail, and to change nothing.
func (s site) refuse(want string, options Options, clusters fleet) {
	s.Helper()
	options.Dir = s.dir
	before := s.texts()
	if _, _, err := write(s.T, options, clusters); err == nil || !strings.Contains(err.Error(), want) || !maps.Equal(before, s.texts()) {
		s.Fatalf("got %v, want %q and no change", err, want)
	}
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// texts returns each file's content.
func (s site) texts() map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*", "*/*"} {
		names, _ := filepath.Glob(s.path(pattern))
		for _, name := range names {
			if data, err := os.ReadFile(name); err == nil {
				texts[filepath.ToSlash(name[len(s.dir)+1:])] = string(data)
			}
		}
	}
	return texts
}

// want compares some files with what contentOf says of them. "" stands for no file.
func (s site) want(files map[string]string) {
	s.Helper()
	got := contentOf(s.T, s.dir)
	for name, want := range files {
		if got[name] != want {
			s.Errorf("%s has %q, want %q", name, got[name], want)
		}
	}
}

func (s site) prepend(name, text string) {
	edit(s.T, s.path(name), func(old string) string { return text + old })
}

// eachAge runs a test on a folder that has its index, and on one that is from before there was one.
func eachAge(t *testing.T, test func(s site, age func())) {
	t.Run("indexed", func(t *testing.T) { test(newSite(t), func() {}) })
	t.Run("older", func(t *testing.T) {
		s := newSite(t)
		test(s, func() { s.check(os.Remove(s.path(indexName))) })
	})
}

func TestAnEditedFileIsStillOwn(t *testing.T) {
	for _, start := range []string{"# mine\n", "---\n", "\ufeff", "\r\n# mine\r\n"} {
		eachAge(t, func(s site, age func()) {
			s.write(Options{Shape: forGit}, fleet{"ns/a": nil, "ns/b": nil})
			age()
			s.prepend("ns/a.yaml", start)
			s.prepend("ns/kustomization.yaml", start)
			before := s.texts()["ns/a.yaml"]
			s.write(Options{}, fleet{"ns/b": nil, "ns/c": nil})
			s.want(map[string]string{"ns/kustomization.yaml": "_namespace.yaml a.yaml b.yaml c.yaml"})
			if s.texts()["ns/a.yaml"] != before {
				s.Error("the file of a cluster that stays was rewritten")
			}
			s.write(Options{Prune: true}, fleet{"ns/b": nil})
			s.want(map[string]string{"ns/kustomization.yaml": "_namespace.yaml b.yaml", "ns/a.yaml": ""})
		})
	}
}

func TestOthersFilesAreLeftAlone(t *testing.T) {
	eachAge(t, func(s site, age func()) {
		s.write(Options{Shape: forGit}, fleet{"ns/a": nil, "old/a": nil})
		age()
		const mine = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: mine, namespace: ns}}\n"
		s.prepend("ns/mine.yaml", mine)
		s.prepend("ns/a copy.yaml", s.texts()["ns/a.yaml"])
		for _, name := range []string{"ns/kustomization.yaml", "old/kustomization.yaml"} {
			edit(t, s.path(name), func(text string) string { return text + "- mine.yaml # by hand\nlabels: [{pairs: {team: a}}]\n" })
		}
		other := newSite(t)
		other.write(Options{Shape: forGit}, fleet{"far/a": nil})
		s.check(os.Symlink(other.path("far"), s.path("far")))
		farBefore := other.texts()

		s.refuse("mine.yaml is not lcm's", Options{}, fleet{"ns/mine": nil})
		s.write(Options{Prune: true}, fleet{"ns/b": nil})
		s.want(map[string]string{
			"kustomization.yaml": "ns old", "ns/kustomization.yaml": "_namespace.yaml b.yaml mine.yaml",
			"old/kustomization.yaml": "mine.yaml", "ns/a copy.yaml": "Cluster/a", "ns/mine.yaml": "Cluster/mine", "ns/a.yaml": "",
		})
		if text := s.texts()["ns/kustomization.yaml"]; !strings.Contains(text, "# by hand") || !strings.Contains(text, "team: a") {
			s.Errorf("the kustomization is:\n%s", text)
		}
		if !maps.Equal(farBefore, other.texts()) {
			s.Error("the linked folder has changed")
		}
	})
}

func TestPruneSparesAnInput(t *testing.T) {
	s := newSite(t)
	s.write(Options{}, fleet{"ns/b": nil})
	s.write(Options{Prune: true, Inputs: fileset.Inputs{s.path("ns/b.yaml")}}, fleet{"ns/a": nil})
	s.want(map[string]string{"ns/b.yaml": "Cluster/b"})
}

func TestTwoFleetsShareAFolder(t *testing.T) {
	s := newSite(t)
	first, second := Options{Shape: forGit, Fleet: s.path("first"), Prune: true}, Options{Fleet: s.path("second"), Prune: true}
	s.write(first, fleet{"ns/a": {"ConfigMap/class=1"}})
	s.refuse("ConfigMap/class would change, and cluster ns/a uses it", second, fleet{"ns/b": {"ConfigMap/class=2"}})
	s.write(second, fleet{"ns/b": {"ConfigMap/class=1", "ConfigMap/pair=1"}, "ns/c": {"ConfigMap/pair=1"}})
	s.want(map[string]string{"ns/a.yaml": "Cluster/a", "ns/_shared.yaml": "ConfigMap/class ConfigMap/pair"})

	before := s.texts()
	if s.write(first, fleet{"ns/a": {"ConfigMap/class=1"}}); !maps.Equal(before, s.texts()) {
		t.Error("a run with the same inputs has changed the folder")
	}
	s.refuse("cluster ns/b uses it", first, fleet{"ns/a": {"ConfigMap/class=2"}})
	s.write(second, fleet{"ns/b": {"ConfigMap/class=1", "ConfigMap/pair=2"}, "ns/c": {"ConfigMap/pair=2"}})

	warnings := s.write(second, fleet{"other/d": nil})
	s.want(map[string]string{"ns/kustomization.yaml": "_namespace.yaml _shared.yaml a.yaml", "ns/_shared.yaml": "ConfigMap/class"})
	if !strings.Contains(warnings, "cluster ns/b needs ConfigMap/pair, so") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestALostFileStaysListed(t *testing.T) {
	s := newSite(t)
	s.prepend("other", "a fleet")
	other := Options{Shape: Shape{Layout: GitOps, Secrets: Separate}, Fleet: s.path("other")}
	s.write(other, fleet{"ns/a": {"Secret/both"}, "ns/c": {"Secret/both", "Secret/own"}})
	for _, name := range []string{"a.yaml", "c.secrets.yaml", "_shared.secrets.yaml"} {
		s.check(os.Remove(s.path("ns/" + name)))
	}
	if warnings := s.write(Options{Prune: true}, fleet{"ns/b": nil}); !strings.Contains(warnings, "a.yaml is missing") {
		t.Errorf("got the warnings %q", warnings)
	}
	s.want(map[string]string{"ns/kustomization.yaml": "_namespace.yaml _shared.secrets.yaml a.yaml b.yaml c.secrets.yaml c.yaml"})
	s.check(os.Remove(s.path("other")))
	s.write(Options{Prune: true}, fleet{"ns/b": nil})
	s.want(map[string]string{"ns/kustomization.yaml": "_namespace.yaml _shared.secrets.yaml b.yaml c.secrets.yaml c.yaml"})
}

func TestAFolderRemembersItsOptions(t *testing.T) {
	eachAge(t, func(s site, age func()) {
		clusters := fleet{"ns/a": {"Secret/s"}}
		s.write(Options{Shape: Shape{Layout: GitOps, Secrets: Separate}}, clusters)
		before := s.texts()
		age()
		if s.write(Options{}, clusters); !maps.Equal(before, s.texts()) {
			s.Errorf("the folder was %q, and is %q", before, s.texts())
		}
		s.refuse("has the layout gitops", Options{Shape: Shape{Layout: Plain}}, clusters)
	})
}

func TestABadIndexIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\nnew: true":                      "use a newer lcm",
		"version: 1\nfiles: [{path: ../mine.yaml}]":  "cannot be a file of this folder",
		"version: 1\nfiles:\n<<<<<<< HEAD\n- {a: b}": "keep the lines of both sides",
		"": "has no version",
	} {
		s := newSite(t)
		s.prepend(indexName, text)
		s.refuse(want, Options{Prune: true}, fleet{"ns/a": nil})
	}
}

func TestEncryptedFilesWithoutSOPS(t *testing.T) {
	t.Setenv("PATH", "")
	s, clusters := newSite(t), fleet{"ns/a": {"Secret/s=word"}}
	s.write(Options{Shape: Shape{Layout: GitOps, Secrets: Separate}}, clusters)
	edit(t, s.path("ns/a.secrets.yaml"), strings.NewReplacer("word", "ENC[AES256_GCM,data:a]").Replace)
	before := s.texts()
	for _, shape := range []Shape{{}, apart, {Secrets: SOPS}} {
		if s.write(Options{Shape: shape}, clusters); s.texts()["ns/a.secrets.yaml"] != before["ns/a.secrets.yaml"] {
			t.Errorf("%v has changed the file", shape)
		}
	}
	s.refuse("sops is not on PATH", Options{Shape: apart}, fleet{"ns/a": {"Secret/s=other"}})
	s.refuse("sops is not on PATH", Options{Shape: apart}, fleet{"ns/a": {"Secret/s=word"}, "ns/b": {"Secret/s=word"}})
	s.refuse("would become plain text", Options{Shape: forGit}, clusters)
	s.refuse("would be deleted", Options{Shape: Shape{Secrets: Omit}}, clusters)
	s.prepend("ns/a.secrets.yaml", "<<<<<<< HEAD\n")
	s.refuse("sops is not on PATH", Options{}, clusters)
}

func TestAFirstKustomizationDropsNoCluster(t *testing.T) {
	s := newSite(t)
	s.prepend("kustomization.yml", "resources: []")
	s.refuse("takes only one", Options{Shape: forGit}, fleet{"ns/a": nil})
	s.prepend("mine.yml", "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: mine}}")
	s.refuse("has the cluster mine", Options{Shape: forGit}, fleet{"ns/a": nil})
}

func TestAFleetIsKnownThroughLinksAndNotThroughPipes(t *testing.T) {
	s, link := newSite(t), filepath.Join(t.TempDir(), "link")
	s.check(os.Symlink(s.dir, link))
	s.write(Options{Fleet: s.path("fleet")}, fleet{"ns/a": nil, "ns/b": nil})
	s.write(Options{Fleet: filepath.Join(link, "fleet"), Prune: true}, fleet{"ns/a": nil})
	s.want(map[string]string{"ns/b.yaml": ""})

	piped := Options{Fleet: os.DevNull, Prune: true}
	s.write(piped, fleet{"ns/c": nil, "ns/d": nil})
	s.refuse("both came from a pipe", piped, fleet{"ns/e": nil})
	s.write(piped, fleet{"ns/c": nil})
	s.want(map[string]string{"ns/a.yaml": "Cluster/a", "ns/d.yaml": ""})
}
