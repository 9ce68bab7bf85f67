package tkg

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func TestDerive(t *testing.T) {
	t.Parallel()
	type texts = map[string]string
	const (
		workers  = "WORKER_MACHINE_COUNT"
		badRange = "SERVICE_CIDR must be a range such as 100.64.0.0/13, with at least 11 addresses"
	)
	sized := cloud{Sizes: map[string][]string{"small": {"2"}, "large": {"8"}}, Workers: []string{"CPUS"}, AllMachines: []string{"ALL_CPUS"}}
	tests := []struct {
		name, plan       string
		cloud            cloud
		given, want      texts
		warning, problem string
	}{
		{name: "defaults", plan: "dev", want: texts{workers: "1", "CONTROL_PLANE_MACHINE_COUNT": "1", "CORE_DNS_IP": "100.64.0.10"}},
		{name: "prod spreads workers", plan: "prod", given: texts{workers: "7"},
			want: texts{workers: "3", workers + "_0": "3", workers + "_1": "2", workers + "_2": "2", "CONTROL_PLANE_MACHINE_COUNT": "3"}},
		{name: "one pool", plan: "prod", cloud: cloud{OnePool: true}, given: texts{workers: "7"},
			want: texts{workers: "7", workers + "_1": "0", workers + "_2": "0"}},
		{name: "a pool's own count wins", plan: "prod", given: texts{workers: "3", workers + "_1": "5"}, want: texts{workers + "_1": "5"},
			warning: "WORKER_MACHINE_COUNT_1 is set, so WORKER_MACHINE_COUNT does not apply to that pool"},
		{name: "negative count", given: texts{workers: "-1"}, problem: "test: WORKER_MACHINE_COUNT must be a whole number, 0 or more"},
		{name: "dual stack", given: texts{"TKG_IP_FAMILY": "IPv6, IPv4"}, want: texts{"CORE_DNS_IP": "fd00:100:64::a"}},
		{name: "unknown IP family", given: texts{"TKG_IP_FAMILY": "ipv5"},
			problem: "TKG_IP_FAMILY must be one of ipv4 or ipv4,ipv6 or ipv6 or ipv6,ipv4"},
		{name: "range with host bits", given: texts{"SERVICE_CIDR": "10.0.0.77/24"}, want: texts{"CORE_DNS_IP": "10.0.0.10"}},
		{name: "range too small", given: texts{"SERVICE_CIDR": "10.0.0.0/29"}, problem: badRange},
		{name: "not a range", given: texts{"SERVICE_CIDR": "ten"}, problem: badRange},
		{name: "the role's size wins", cloud: sized, given: texts{"SIZE": "small", "WORKER_SIZE": "Large"}, want: texts{"CPUS": "8"}},
		{name: "empty size of the role", cloud: sized, given: texts{"SIZE": "small", "WORKER_SIZE": ""}, want: texts{"CPUS": "2"}},
		{name: "no size", cloud: sized, given: texts{"ALL_CPUS": "6"}, want: texts{"CPUS": "6"}},
		{name: "a key wins over its size", cloud: sized, given: texts{"SIZE": "small", "CPUS": "3"}, want: texts{"CPUS": "3"},
			warning: "CPUS is set, so SIZE does not apply to it"},
		{name: "unknown size", cloud: sized, given: texts{"SIZE": "huge"},
			problem: `SIZE: unknown size "huge"; the sizes are large, small`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			warning := ""
			notifier := &message.Notifier{OnWarning: func(text string) { warning += text }}
			c := &Cluster{Plan: &Plan{name: test.plan, cloud: test.cloud, notify: notifier}, values: map[string]values.Value{}}
			for key, text := range test.given {
				c.values[key] = values.Value{Key: key, Text: text, Source: values.Place("test")}
			}
			c.deriveNetworks()
			c.deriveCounts()
			c.deriveSize("WORKER_SIZE", test.cloud.Workers)
			for key, want := range test.want {
				if got := c.text(key); got != want {
					t.Errorf("%s is %q, want %q", key, got, want)
				}
			}
			if problem := errorText(c.Problems()); problem != test.problem || warning != test.warning {
				t.Errorf("got problem %q, warning %q; want %q, %q", problem, warning, test.problem, test.warning)
			}
		})
	}
}
