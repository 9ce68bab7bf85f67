// Command lcm generates and applies Cluster API clusters for any provider that a BOM lists.
package main

import (
	"os"

	"github.com/capi-lcm/lcm/pkg/cli"
)

func main() {
	os.Exit(cli.Main())
}
