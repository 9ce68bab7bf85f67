package generate

import (
	"errors"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func TestFleetError(t *testing.T) {
	t.Parallel()
	type result struct {
		place, namespace, name string
		err                    error
	}
	short, long := errors.New("bad"), errors.New("bad:\nvery")
	const (
		one  = "1 of 2 clusters failed, so nothing was written:\n"
		both = "2 of 2 clusters failed, so nothing was written:\n"
	)
	tests := []struct {
		name    string
		results []result
		want    string
	}{
		{"one name in two namespaces", []result{{"f:1", "x", "a", nil}, {"f:2", "y", "a", nil}}, ""},
		{"duplicate", []result{{"f:1", "x", "a", nil}, {"f:2", "x", "a", nil}}, one + "f:2: x/a: duplicate of the cluster at f:1"},
		{"one failure", []result{{"f:1", "x", "a", short}, {"f:2", "x", "b", nil}}, one + "f:1: x/a: bad"},
		{"nameless clusters are no duplicates", []result{{"f:1", "x", "", short}, {"f:2", "x", "", short}},
			both + "f:1: x/(no name): bad\nf:2: x/(no name): bad"},
		{"a long message comes once", []result{{"f:1", "x", "a", long}, {"f:2", "x", "b", long}},
			both + "f:1: x/a: bad:\n  very\nf:2: x/b: as at f:1"},
		{"a cluster from no file", []result{{"", "x", "a", short}}, "bad"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var members []values.Member
			var files []generated
			var errs []error
			for _, r := range test.results {
				members = append(members, values.Member{Place: r.place})
				files = append(files, generated{namespace: r.namespace, name: r.name})
				errs = append(errs, r.err)
			}
			err := fleetError(members, files, errs)
			if got := errorText(err); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			for _, cause := range errs {
				if cause != nil && !errors.Is(err, cause) {
					t.Errorf("the error does not wrap %q", cause)
				}
			}
		})
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
