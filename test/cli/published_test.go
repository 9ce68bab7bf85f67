package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A published is the fixtures in a registry, with a user whose BOM names them there.
type published struct {
	*harness.User
	registry *harness.Registry
	// core and acme are what `bundle push` printed, and want is the cluster that generate prints.
	core, acme, want string
}

var generate = []string{"cluster", "generate", "demo", "-i", "acme"}

func publish(t *testing.T) *published {
	p := &published{User: newUser(t), registry: harness.StartRegistry(t)}
	p.want = p.LCM(generate...).Stdout
	p.core, p.acme = p.push("fixtures/cluster-api/v1.14.0", "core"), p.push("fixtures/infrastructure-acme/v1.0.0", "acme")
	p.User = p.With("LCM_BOM=" + p.bom("bom.yaml", "")).Cold()
	return p
}

func (p *published) push(folder, repository string, more ...string) string {
	args := []string{"bundle", "push", folder, "oci://" + p.registry.Host + "/" + repository}
	return strings.TrimSpace(p.LCM(append(args, more...)...).Stdout)
}

// bom writes a BOM in which core is pinned and acme is not, with more fields for acme.
func (p *published) bom(name, more string) string {
	tagged, _, _ := strings.Cut(p.acme, "@")
	return p.Write(name, fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {providers: [
  {name: cluster-api, version: v1.14.0, source: %q},
  {name: infrastructure-acme, version: v1.0.0, source: %q, %s}]}}`, p.core, tagged, more))
}

// generates checks that a user gets the right cluster.
func (p *published) generates(user *harness.User, more ...string) {
	user.T.Helper()
	if got := user.LCM(append(more, generate...)...).Stdout; got != p.want {
		user.T.Errorf("%v: got\n%s\nwant\n%s", more, got, p.want)
	}
}

// rightOrRefused checks the only two outcomes that a fault may have.
func (p *published) rightOrRefused(result harness.Result) {
	p.T.Helper()
	right := result.Code == 0 && result.Stdout == p.want
	refused := result.Code == 1 && result.Stdout == "" &&
		strings.Contains(result.Stderr, "Error: ") && !strings.Contains(result.Stderr, "goroutine ")
	if !right && !refused {
		p.T.Errorf("neither right nor refused: %+v", result)
	}
}
