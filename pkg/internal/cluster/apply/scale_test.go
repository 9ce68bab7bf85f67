package apply

import (
	"strings"
	"testing"
)

func TestChoosePools(t *testing.T) {
	all := []pool{{name: "demo-a"}, {name: "a"}, {name: "demo-gpu", added: true}}
	for _, test := range []struct {
		from       []pool
		name, want string
	}{
		{all, "", "demo-a a"},
		{all, "a", "a"},
		{all, "demo-a", "demo-a"},
		{all, "gpu", "demo-gpu"},
		{all, "other", `cluster demo has no node pool "other"`},
		{all[2:], "", "cluster demo has only node pools"},
		{nil, "a", "cluster demo has no workers"},
	} {
		pools, err := choosePools(test.from, "demo", test.name)
		var names []string
		for _, p := range pools {
			names = append(names, p.name)
		}
		if got := strings.Join(names, " "); err == nil && got != test.want || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%q of %v: got %q, %v, want %q", test.name, test.from, got, err, test.want)
		}
	}
}
