// Command lcm generates and applies Cluster API clusters for any provider that a BOM lists.
package main

import (
	"os"

	"github.com/capi-lcm/lcm/pkg/cli"
	_ "github.com/capi-lcm/lcm/pkg/startup" // sizes the heap, and lets a ytt worker start early
)

func main() {
	os.Exit(cli.Main())
}
