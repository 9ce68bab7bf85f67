package lcm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func Example() {
	// A real program calls lcm.Isolate() first in main, and can leave the folders to their defaults.
	dir, err := os.MkdirTemp("", "lcm")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	client, err := lcm.New(lcm.Options{BOM: "builtin", CacheDir: dir, ConfigDir: dir, Offline: true})
	if err != nil {
		log.Print(err)
		return
	}

	manifest, err := client.GenerateCluster(context.Background(), lcm.ClusterOptions{
		Name:           "demo",
		Infrastructure: "docker",
		Plan:           "prod",
		Values:         lcm.Values{Set: map[string]string{"WORKER_MACHINE_COUNT": "5"}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("%s\n", regexp.MustCompile(`replicas: \d+`).FindAll(manifest, -1))
	// Output: [replicas: 3 replicas: 5]
}
