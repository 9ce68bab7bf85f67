package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	versionLine = regexp.MustCompile(`v1\.(\d+)\.`)
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w.-]+)(?: (\S+))?`)
	helpGate    = regexp.MustCompile(`(\w+)=true\|false \((?:\w+ - )?default=(\w+)\)`)
	loggedFlag  = regexp.MustCompile(`FLAG: --([\w.-]+)=`)
	metricGate  = regexp.MustCompile(`kubernetes_feature_enabled\{name="(\w+)".*\} (\d)`)
	lockedGate  = regexp.MustCompile(`cannot set feature gate (\w+) to \w+, feature is locked to (\w+)`)
	listedImage = regexp.MustCompile(`(?m)/(coredns|pause|etcd):(\S+)$`)
	pluginList  = regexp.MustCompile(`Comma-delimited list of admission plugins: ([\w, ]+)`)
)

// output returns all that a program prints. Many of these calls are meant to fail.
func output(path string, args ...string) string {
	out, _ := exec.Command(path, args...).CombinedOutput()
	return string(out)
}

// askPrograms gets the facts from the programs in a folder.
func askPrograms(dir string) (release, error) {
	version := versionLine.FindStringSubmatch(output(filepath.Join(dir, kubelet), "--version"))
	if version == nil {
		return release{}, fmt.Errorf("%s has no %s", dir, kubelet)
	}
	r := release{minor: version[1], facts: map[fact]string{}}
	unlisted, err := unlistedGates(filepath.Join(dir, scheduler))
	if err != nil {
		return r, err
	}
	for _, program := range programs {
		path := filepath.Join(dir, program)
		names, err := loggedFlags(path)
		if err != nil {
			return r, fmt.Errorf("%s: %w", path, err)
		}
		for _, name := range names {
			r.facts[fact{"flag", name, program}] = "-"
		}
		help := output(path, "--help")
		for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
			if slices.Contains(names, match[1]) {
				r.facts[fact{"flag", match[1], program}] = flagType(match[2])
			}
		}
		gates := listedGates(help)
		maps.Copy(gates, unlisted)
		for name, locked := range locks(path, gates) {
			r.facts[fact{"gate", name, program}] = locked
		}
		if match := pluginList.FindStringSubmatch(help); match != nil {
			for name := range strings.SplitSeq(match[1], ", ") {
				r.facts[fact{"plugin", name, program}] = "-"
			}
		}
	}
	for name := range listedGates(output(filepath.Join(dir, kubeadm), "init", "--help")) {
		r.facts[fact{"gate", name, kubeadm}] = "-"
	}
	list := output(filepath.Join(dir, kubeadm), "config", "images", "list", "--kubernetes-version", "v1."+r.minor+".0")
	for _, match := range listedImage.FindAllStringSubmatch(list, -1) {
		r.facts[fact{"image", match[1], kubeadm}] = match[2]
	}
	return r, nil
}

// flagType keeps the types whose values lcm can judge.
func flagType(name string) string {
	name = strings.ToLower(name)
	if name == "" {
		return "bool"
	}
	if slices.Contains([]string{"bool", "int", "int32", "int64", "uint", "uint64", "float", "float32", "float64", "duration", "ip"}, name) {
		return name
	}
	return "-"
}

// listedGates returns the gates in a help text, with their defaults.
func listedGates(help string) map[string]bool {
	gates := map[string]bool{}
	for _, match := range helpGate.FindAllStringSubmatch(help, -1) {
		gates[match[1]] = match[2] == "true"
	}
	return gates
}

// loggedFlags starts a program, which logs all its flags, also those that its help hides.
func loggedFlags(path string) (names []string, err error) {
	scratch, err := os.MkdirTemp("", "facts")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, path, "--v=1", "--cert-dir="+scratch)
	if filepath.Base(path) == kubelet {
		cmd.Args = append(cmd.Args, "--root-dir="+scratch, "--kubeconfig="+filepath.Join(scratch, "missing"))
	}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := loggedFlag.FindStringSubmatch(lines.Text()); match != nil {
			names = append(names, match[1])
		} else if len(names) > 0 {
			break
		}
	}
	stop()
	_ = cmd.Wait() // it was killed
	if len(names) == 0 {
		return nil, errors.New("it logged no flags")
	}
	return names, nil
}

// unlistedGates returns the stable and deprecated gates, which only the scheduler's metrics name, with their defaults.
func unlistedGates(path string) (map[string]bool, error) {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, path, "--bind-address=127.0.0.1", "--secure-port=10259", "--master=http://127.0.0.1:1",
		"--leader-elect=false", "--authorization-always-allow-paths=/metrics")
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() { stop(); _ = cmd.Wait() }()
	// The scheduler signs its own certificate.
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} //nolint:gosec
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		response, err := client.Get("https://127.0.0.1:10259/metrics")
		if err != nil {
			continue
		}
		metrics, err := io.ReadAll(response.Body)
		gates, listed := map[string]bool{}, listedGates(output(path, "--help"))
		for _, match := range metricGate.FindAllStringSubmatch(string(metrics), -1) {
			if _, isListed := listed[match[1]]; !isListed {
				gates[match[1]] = match[2] == "1"
			}
		}
		return gates, errors.Join(err, response.Body.Close())
	}
	return nil, fmt.Errorf("%s served no metrics", path)
}

// locks asks a program to flip all gates, and notes those that it refuses, until it refuses none.
func locks(path string, defaults map[string]bool) map[string]string {
	locked := map[string]string{}
	for name := range defaults {
		locked[name] = "-"
	}
	for {
		var flips []string
		for name, value := range defaults {
			if locked[name] == "-" {
				flips = append(flips, fmt.Sprintf("%s=%t", name, !value))
			}
		}
		refusals := lockedGate.FindAllStringSubmatch(output(path, "--feature-gates="+strings.Join(flips, ","), probe(path)), -1)
		if len(refusals) == 0 {
			return locked
		}
		for _, match := range refusals {
			locked[match[1]] = match[2]
		}
	}
}

// probe returns the flag that ends a program once it has set its gates.
func probe(path string) string {
	if filepath.Base(path) == kubelet {
		return "--config=/nonexistent"
	}
	return "--version"
}
