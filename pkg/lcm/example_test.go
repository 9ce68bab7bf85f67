package lcm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// newClient returns a client that uses no file of the user's and no network, and a function that cleans up.
// A real program calls lcm.Isolate() first in main, and can leave the folders to their defaults.
func newClient(bundles ...lcm.Bundle) (*lcm.Client, func()) {
	dir, err := os.MkdirTemp("", "lcm")
	if err != nil {
		log.Fatal(err)
	}
	client, err := lcm.New(lcm.Options{BOM: "builtin", CacheDir: dir, ConfigDir: dir, Offline: true, Bundles: bundles})
	if err != nil {
		log.Fatal(err)
	}
	return client, func() { os.RemoveAll(dir) }
}

// acme is a provider that the program holds itself.
var acme = lcm.Bundle{Name: "infrastructure-acme", Version: "v1.0.0", Files: fstest.MapFS{
	"cluster-template.yaml": {Data: []byte(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CLUSTER_NAME}
data:
  region: ${ACME_REGION}
`)},
}}

func ExampleClient_GenerateCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	manifest, err := client.GenerateCluster(context.Background(), lcm.ClusterOptions{
		Name:           "demo",
		Infrastructure: "docker",
		Plan:           "prod",
		Values:         lcm.Values{Set: map[string]string{"WORKER_MACHINE_COUNT": "5"}},
	})
	fmt.Printf("%s %v\n", regexp.MustCompile(`replicas: \d+`).FindAll(manifest, -1), err)
	// Output: [replicas: 3 replicas: 5] <nil>
}

func ExampleClient_GenerateClusterObjects() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	objects, err := client.GenerateClusterObjects(context.Background(), lcm.ClusterOptions{
		Name:           "demo",
		Infrastructure: "acme",
		Values:         lcm.Values{Data: []lcm.File{{Name: "site", Content: []byte("ACME_REGION: north")}}},
		MemoryOverlays: []lcm.Overlay{
			{Name: "one", Content: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}")},
			{Name: "many", Files: fstest.MapFS{"a.yaml": {Data: []byte("{apiVersion: v1, kind: Secret, metadata: {name: key}}")}}},
		},
	})
	for _, object := range objects {
		fmt.Println(object.GetKind(), object.GetName(), object.Object["data"])
	}
	fmt.Println(err)
	// Output:
	// ConfigMap demo map[region:north]
	// ConfigMap note <nil>
	// Secret key <nil>
	// <nil>
}

func ExampleClient_ClusterVariables() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	variables, err := client.ClusterVariables(context.Background(), lcm.ClusterOptions{Infrastructure: "acme"})
	fmt.Println(variables[0].Name, variables[0].Required, err)
	// Output: ACME_REGION true <nil>
}

func ExampleClient_GenerateFleet() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	dir, _ := os.MkdirTemp("", "fleet")
	defer os.RemoveAll(dir)
	files, err := client.GenerateFleet(context.Background(), lcm.FleetOptions{
		ClusterOptions: lcm.ClusterOptions{Infrastructure: "acme"},
		FleetData:      []byte("[{CLUSTER_NAME: a, ACME_REGION: north}, {CLUSTER_NAME: b, ACME_REGION: south}]"),
		OutputDir:      dir,
	})
	fmt.Println(filepath.Base(files[0].Path), filepath.Base(files[1].Path), err)
	// Output: a.yaml b.yaml <nil>
}

func ExampleClient_ValidateManifests() {
	client, cleanUp := newClient()
	defer cleanUp()
	report, err := client.ValidateManifests(context.Background(), lcm.ValidateOptions{
		Files: []string{"-"},
		Stdin: strings.NewReader("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dato: {}}"),
	})
	fmt.Println(report.Summary(), report.Findings[0].Nearest, err)
	// Output: 1 error, 0 warnings data <nil>
}

func ExampleClient_ListProviders() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	providers, err := client.ListProviders(context.Background())
	last := providers[len(providers)-1]
	fmt.Println(last.Name, last.Version, err)
	// Output: infrastructure-acme v1.0.0 <nil>
}

func ExampleClient_CheckBundle() {
	client, cleanUp := newClient()
	defer cleanUp()
	dir, _ := os.MkdirTemp("", "bundle")
	defer os.RemoveAll(dir)
	if _, err := client.InitBundle(dir, "infrastructure-acme", "v0.1.0"); err != nil {
		fmt.Println(err)
	}
	report, err := client.CheckBundle(context.Background(), lcm.CheckOptions{BundleSource: lcm.BundleSource{Source: dir}})
	fmt.Println(report.Passed, err)
	// Output: true <nil>
}

func ExampleMissingValuesError() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	_, err := client.GenerateCluster(context.Background(), lcm.ClusterOptions{Name: "demo", Infrastructure: "acme"})
	if missing, ok := errors.AsType[*lcm.MissingValuesError](err); ok {
		fmt.Println("ask the user for", missing.Variables[0].Name)
	}
	fmt.Println(err)
	// Output:
	// ask the user for ACME_REGION
	// missing 1 required variable:
	//   ACME_REGION (infrastructure-acme)
	// give values with Values.Set, Values.Files or Values.Env
}

func ExampleError() {
	client, cleanUp := newClient(acme)
	defer cleanUp()
	_, err := client.GenerateCluster(context.Background(), lcm.ClusterOptions{Name: "demo", Plan: "small", From: "template.yaml"})
	if failure, ok := errors.AsType[*lcm.Error](err); ok {
		fmt.Println(failure.Err)
		fmt.Println(failure.Hints[0].API)
		fmt.Println(failure.Hints[0].CommandLine)
	}
	// Output:
	// a template takes the place of a plan
	// give one of From and Plan
	// give one of --from and --plan
}

func ExampleClient_GenerateManagementObjects() {
	client, cleanUp := newClient()
	defer cleanUp()
	// This client is offline, and has pulled nothing.
	_, err := client.GenerateManagementObjects(context.Background(), lcm.ManagementOptions{Infrastructure: []string{"docker"}})
	fmt.Println(errors.Is(err, lcm.ErrNotCached))
	// Output: true
}
