package harness

import (
	"fmt"
	"strings"
	"testing"
)

// A Runaway is a file of the plan "bad" that would take time or memory without end, and what lcm must say of it.
type Runaway struct{ File, Content, Want string }

// RefusesRunaways checks, in parallel subtests, that lcm refuses each in a short message that names provider and file.
func RefusesRunaways(t *testing.T, runaways map[string]Runaway) {
	const listing = "{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-acme, version: v1.0.0, source: a}]}}"
	for name, runaway := range runaways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := NewUser(t)
			user.Write("a/"+runaway.File, runaway.Content)
			bom := user.Write("bom.yaml", listing)
			said := user.Refused(runaway.Want, "cluster", "generate", "demo", "-i", "acme", "-p", "bad", "--bom", bom).Stderr
			Contains(t, said, "infrastructure-acme", runaway.File)
			if len(said) > 2000 {
				t.Errorf("the message has %d bytes", len(said))
			}
		})
	}
}

// BillionLaughs returns a short document whose aliases expand to more than any machine can hold.
func BillionLaughs() string {
	document := "apiVersion: v1\nkind: ConfigMap\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		document += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return document
}
