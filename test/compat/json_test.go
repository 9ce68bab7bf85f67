package compat_test

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// A jsonOutput is what a command prints with -o json.
type jsonOutput struct {
	command string
	// mode is the flag that selects this output, for a command that has several.
	mode   string
	result any
	// args complete a call that prints a sample in a distribution.
	args         string
	needsCluster bool
}

// jsonOutputs are in an order in which each sample has something to print.
var jsonOutputs = []jsonOutput{
	{command: "provider list", result: []lcm.Provider{}},
	{command: "provider get", result: lcm.ProviderDetails{}, args: "acme"},
	{command: "provider pull", result: []lcm.Provider{}},
	{command: "bom check", result: lcm.Report{}},
	{command: "bom diff", result: []lcm.Change{}, args: "unpinned.yaml bom.yaml"},
	{command: "bom images", result: []lcm.Image{}},
	{command: "bom lock", result: []lcm.Provider{}, args: "--bom unpinned.yaml"},
	{command: "bom outdated", result: []lcm.ProviderUpdate{}, needsCluster: true},
	{command: "provider update", result: []lcm.Provider{}, needsCluster: true},
	{command: "kubernetes-release list", result: []lcm.KubernetesRelease{}, needsCluster: true},
	{command: "bom show", result: lcm.ResolvedBOM{}},
	{command: "bundle check", result: lcm.Report{}, args: "acme"},
	{command: "bundle diff", result: []lcm.Change{}, needsCluster: true},
	{command: "bundle verify", result: lcm.Signature{}, needsCluster: true},
	{command: "bundle test", result: lcm.Report{}, needsCluster: true},
	{command: "cluster apply", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster diff", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster upgrade", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster scale", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster delete", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster node-pool set", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster node-pool delete", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster rollback", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster restart", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster machine delete", result: lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster machine list", result: []lcm.Machine{}, needsCluster: true},
	{command: "cluster addon list", result: []lcm.Addon{}, needsCluster: true},
	{command: "cluster history", result: []lcm.Revision{}, needsCluster: true},
	{command: "cluster diagnose", result: lcm.Diagnosis{}, needsCluster: true},
	{command: "cluster values", result: lcm.ClusterInputs{}, needsCluster: true},
	{command: "cluster generate", mode: "--list-variables", result: []lcm.Variable{}, args: "-i acme"},
	{command: "cluster generate", mode: "--output-dir", result: []lcm.ClusterFile{}, args: "out demo -i acme"},
	{command: "cluster apply", mode: "--fleet", result: []lcm.ClusterOutcome{}, needsCluster: true},
	{command: "cluster diff", mode: "--fleet", result: []lcm.ClusterDiff{}, needsCluster: true},
	{command: "cluster node-pool list", result: []lcm.NodePool{}, needsCluster: true},
	{command: "cluster get", result: lcm.ClusterDetails{}, needsCluster: true},
	{command: "cluster list", result: []lcm.Cluster{}, needsCluster: true},
	{command: "cluster validate", result: lcm.Report{}, args: "misspelt.yaml"},
	{command: "management-cluster apply", result: []lcm.ProviderChange{}, needsCluster: true},
	{command: "management-cluster move", result: []lcm.MovedObject{}, needsCluster: true},
	{command: "management-cluster backup", result: []lcm.MovedObject{}, needsCluster: true},
	{command: "management-cluster restore", result: []lcm.MovedObject{}, needsCluster: true},
	{command: "management-cluster generate", mode: "--list-variables", result: []lcm.Variable{}, args: "-i acme -b - -c -"},
	{command: "management-cluster get", result: []lcm.InstalledProvider{}, needsCluster: true},
	{command: "cache list", result: []lcm.CacheEntry{}},
	{command: "cache verify", result: lcm.CacheResult{}},
	{command: "cache prune", result: lcm.CacheResult{}, args: "--all"},
}

func (o jsonOutput) call() string { return strings.TrimSpace(o.command + " " + o.mode) }

// lines returns a line of a stored list for each key.
func (o jsonOutput) lines(keys []string) []string {
	var lines []string
	for _, key := range keys {
		lines = append(lines, "lcm "+o.call()+": "+key)
	}
	return lines
}

// TestDeclaredJSONKeys reads the results' types, which also have the keys that a sample omits or that need a cluster.
func TestDeclaredJSONKeys(t *testing.T) {
	t.Parallel()
	var present []string
	for _, output := range jsonOutputs {
		present = append(present, output.lines(declaredKeys("", reflect.TypeOf(output.result)))...)
	}
	checkList(t, "json-declared.txt", present)
}

// TestPrintedJSONKeys runs the commands, since one could stop printing the type that jsonOutputs names.
func TestPrintedJSONKeys(t *testing.T) {
	t.Parallel()
	d := newDistribution(t)
	d.Write("unpinned.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {providers: [
  {name: infrastructure-acme, version: v1.0.0, source: "oci://registry.example/acme:v1.0.0"}]}}`)
	d.Write("misspelt.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dato: {}}")
	var present []string
	for _, output := range jsonOutputs {
		if output.needsCluster {
			continue
		}
		// A check with findings prints them and then fails.
		result := d.Try("lcm", strings.Fields(output.call()+" "+output.args+" -o json")...)
		var sample any
		err := json.Unmarshal([]byte(result.Stdout), &sample)
		keys := printedKeys("", sample)
		if err != nil || len(keys) == 0 {
			t.Errorf("lcm %s printed no keys: %+v", output.call(), result)
		}
		declared := declaredKeys("", reflect.TypeOf(output.result))
		for _, key := range keys {
			if !slices.Contains(declared, key) {
				t.Errorf("lcm %s prints %s, which %T lacks; correct jsonOutputs", output.call(), key, output.result)
			}
		}
		present = append(present, output.lines(keys)...)
	}
	checkList(t, "json-printed.txt", present)
}

// declaredKeys returns the paths, such as .findings[].rule, that encoding/json can write for a type.
func declaredKeys(path string, typ reflect.Type, parents ...reflect.Type) []string {
	switch {
	case typ.Kind() == reflect.Pointer:
		return declaredKeys(path, typ.Elem(), parents...)
	case typ.Kind() == reflect.Slice:
		return declaredKeys(path+"[]", typ.Elem(), parents...)
	case typ.Kind() != reflect.Struct, slices.Contains(parents, typ):
		return nil
	}
	parents = append(slices.Clone(parents), typ)
	var keys []string
	for field := range typ.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			keys = append(keys, declaredKeys(path, field.Type, parents...)...)
		case field.IsExported() && name != "-":
			key := path + "." + cmp.Or(name, field.Name)
			keys = append(append(keys, key), declaredKeys(key, field.Type, parents...)...)
		}
	}
	return keys
}

// printedKeys returns the paths in a decoded value.
func printedKeys(path string, value any) []string {
	var keys []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keys = append(keys, printedKeys(path+"[]", item)...)
		}
	case map[string]any:
		for name, item := range value {
			key := path + "." + name
			keys = append(append(keys, key), printedKeys(key, item)...)
		}
	}
	return keys
}
