package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// flagDirs lists the folders, within k8s.io, that define each program's flags. A shared folder may define more flags
// than a program takes, so a source can let a wrong flag pass, but refuses no right one.
var flagDirs = map[string][]string{
	apiServer: {
		"kubernetes/cmd/kube-apiserver", "kubernetes/pkg/kubeapiserver", "kubernetes/pkg/controlplane", "apiserver/pkg", "component-base",
	},
	controllerManager: {
		"kubernetes/cmd/kube-controller-manager", "controller-manager", "cloud-provider/options", "apiserver/pkg/server/options",
		"component-base",
	},
	scheduler: {"kubernetes/cmd/kube-scheduler", "apiserver/pkg/server/options", "component-base"},
	kubelet:   {"kubernetes/cmd/kubelet", "kubernetes/pkg/kubelet", "component-base"},
}

var (
	definedFlag  = regexp.MustCompile(`\.(\w*)VarP?\([^"\n]*, "([a-z][a-z0-9-]*)",`)
	kubeadmGate  = regexp.MustCompile(`(?m)^\t(\w+): +\{`)
	pluginImport = regexp.MustCompile(`"k8s.io/((?:kubernetes/plugin/pkg/admission|apiserver/pkg/admission/plugin)/[\w/]+)"`)
	imageTag     = regexp.MustCompile(`\t(CoreDNS|Pause|DefaultEtcd)Version = "(.+)"`)
	pluginName   = regexp.MustCompile(`PluginName += "(\w+)"`)
)

// A source has the facts that the code of one version shows.
type source struct {
	release
	// modules holds the folder of each module of k8s.io.
	modules map[string]string
}

func readSource(version string) (*source, error) {
	s := &source{release: release{minor: strings.Split(version, ".")[1], facts: map[fact]string{}}, modules: map[string]string{}}
	for _, name := range []string{"kubernetes", "apiserver", "component-base", "controller-manager", "cloud-provider"} {
		module := "k8s.io/" + name + "@v0" + strings.TrimPrefix(version, "v1")
		if name == "kubernetes" {
			module = "k8s.io/kubernetes@" + version
		}
		var downloaded struct{ Dir string }
		out, err := exec.Command("go", "-C", os.TempDir(), "mod", "download", "-json", module).Output()
		if err == nil {
			err = json.Unmarshal(out, &downloaded)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		s.modules[name] = downloaded.Dir
	}
	for program, dirs := range flagDirs {
		for _, dir := range dirs {
			err := s.grep(dir, definedFlag, func(match []string) {
				s.facts[fact{"flag", match[2], program}] = flagType(cmp.Or(match[1], "value"))
			})
			if err != nil {
				return nil, err
			}
		}
	}
	err := s.grep("kubernetes/cmd/kubeadm/app/constants/constants.go", imageTag, func(match []string) {
		s.facts[fact{"image", strings.ToLower(strings.TrimPrefix(match[1], "Default")), kubeadm}] = match[2]
	})
	return s, errors.Join(err, s.readPlugins(), s.readGates())
}

func (s *source) path(name string) string {
	module, rest, _ := strings.Cut(name, "/")
	return filepath.Join(s.modules[module], rest)
}

// grep visits the matches in the Go files at or below a path.
func (s *source) grep(name string, pattern *regexp.Regexp, visit func(match []string)) error {
	return filepath.WalkDir(s.path(name), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := os.ReadFile(path)
		for _, match := range pattern.FindAllStringSubmatch(string(code), -1) {
			visit(match)
		}
		return err
	})
}

func (s *source) readPlugins() error {
	var dirs []string
	err := s.grep("kubernetes/pkg/kubeapiserver/options/plugins.go", pluginImport, func(match []string) { dirs = append(dirs, match[1]) })
	for _, dir := range dirs {
		if err == nil {
			err = s.grep(dir, pluginName, func(match []string) { s.facts[fact{"plugin", match[1], apiServer}] = "-" })
		}
	}
	return err
}

func (s *source) readGates() error {
	var gates []struct {
		Name           string
		VersionedSpecs []struct{ Default, LockToDefault bool }
	}
	data, err := os.ReadFile(s.path("kubernetes/test/compatibility_lifecycle/reference/versioned_feature_list.yaml"))
	if err == nil {
		err = yaml.Unmarshal(data, &gates)
	}
	if err != nil {
		return err
	}
	for _, gate := range gates {
		locked := "-"
		if last := gate.VersionedSpecs[len(gate.VersionedSpecs)-1]; last.LockToDefault {
			locked = fmt.Sprint(last.Default)
		}
		for _, program := range programs {
			s.facts[fact{"gate", gate.Name, program}] = locked
		}
	}
	return s.grep("kubernetes/cmd/kubeadm/app/features/features.go", kubeadmGate, func(match []string) {
		s.facts[fact{"gate", match[1], kubeadm}] = "-"
	})
}

// advance returns the release of s: the facts of last, changed by whatever differs between the sources before and s.
func (s *source) advance(last release, before *source) release {
	next := release{minor: s.minor, facts: maps.Clone(last.facts)}
	for f := range before.facts {
		if _, stays := s.facts[f]; !stays {
			delete(next.facts, f)
		}
	}
	for f, value := range s.facts {
		if old, existed := before.facts[f]; !existed || old != value {
			next.facts[f] = value
		}
	}
	return next
}
