// Command read-config reads what lcm writes for a stack with that stack's own code, and prints what the stack understood as JSON.
//
//	read-config talos < SPEC        the spec of a TalosConfig, in JSON
//	read-config registries < FILE   registries.yaml of RKE2 or k3s
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	jsonpatch "github.com/evanphx/json-patch"
	"github.com/rancher/wharfie/pkg/registries"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
	"gopkg.in/yaml.v2"
)

func main() {
	input, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = read(os.Args[len(os.Args)-1], input)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(format string, input []byte) error {
	switch format {
	case "talos":
		return readTalos(input)
	case "registries":
		var parsed registries.Registry
		if err := yaml.UnmarshalStrict(input, &parsed); err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(parsed)
	}
	return errors.New("usage: read-config talos|registries")
}

// cloud is the mode of a machine that boots from an image.
type cloud struct{}

func (cloud) String() string        { return "cloud" }
func (cloud) RequiresInstall() bool { return false }
func (cloud) InContainer() bool     { return false }

type talosSpec struct {
	GenerateType, TalosVersion string
	ConfigPatches              jsonpatch.Patch
	StrategicPatches           []string
}

// generated returns a machine's config before any patch.
func (s talosSpec) generated() ([]byte, error) {
	contract, err := config.ParseContractFromVersion(s.TalosVersion)
	if err != nil {
		return nil, err
	}
	role, err := machine.ParseType(s.GenerateType)
	if err != nil {
		return nil, err
	}
	input, err := generate.NewInput("demo", "https://10.0.0.1:6443", "1.33.4", generate.WithVersionContract(contract))
	if err != nil {
		return nil, err
	}
	made, err := input.Config(role)
	if err != nil {
		return nil, err
	}
	return made.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
}

// readTalos applies a spec's patches in the bootstrap provider's order, and validates the result.
func readTalos(input []byte) error {
	var spec talosSpec
	if err := json.Unmarshal(input, &spec); err != nil {
		return err
	}
	text, err := spec.generated()
	if err == nil && len(spec.ConfigPatches) > 0 {
		text, err = configpatcher.JSON6902(text, spec.ConfigPatches)
	}
	if err != nil {
		return err
	}
	var patches []configpatcher.Patch
	for _, source := range spec.StrategicPatches {
		patch, err := configpatcher.LoadPatch([]byte(source))
		if err != nil {
			return err
		}
		patches = append(patches, patch)
	}
	patched, err := configpatcher.Apply(configpatcher.WithBytes(text), patches)
	if err != nil {
		return err
	}
	result, err := patched.Config()
	if err != nil {
		return err
	}
	if _, err := result.Validate(cloud{}); err != nil {
		return err
	}
	node, server := result.RawV1Alpha1().MachineConfig, result.Cluster().APIServer()
	var timeServers []string
	if sync := result.NetworkTimeSyncConfig(); sync != nil {
		timeServers = sync.Servers()
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"env":   node.MachineEnv, //nolint:staticcheck // the provider still writes this field
		"files": node.MachineFiles, "labels": node.MachineNodeLabels, "mirrors": result.RegistryMirrorConfigs(),
		"time": timeServers, "roots": result.TrustedRoots().ExtraTrustedRootCertificates(),
		"kubelet": result.Machine().Kubelet().ExtraConfig(),
		"flags":   server.ExtraArgs(), "volumes": server.ExtraVolumes(), "audit": server.AuditPolicy(),
	})
}
