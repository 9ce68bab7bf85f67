package tkg

import (
	"slices"
	"testing"
)

func TestChecks(t *testing.T) {
	type given = map[string]string
	for name, test := range map[string]struct {
		values given
		want   []string
	}{
		"nothing":              {},
		"a range of IPv4":      {given{"TKG_IP_FAMILY": "ipv6", "CLUSTER_CIDR": "100.96.0.0/11"}, []string{"CLUSTER_CIDR"}},
		"both families":        {given{"TKG_IP_FAMILY": "IPv4, IPv6", "SERVICE_CIDR": "10.0.0.0/16,fd00::/108"}, nil},
		"families swapped":     {given{"TKG_IP_FAMILY": "ipv6,ipv4", "SERVICE_CIDR": "10.0.0.0/16,fd00::/108"}, []string{"SERVICE_CIDR"}},
		"a name as a server":   {given{"WORKER_NODE_NAMESERVERS": "8.8.8.8, dns.example"}, []string{"WORKER_NODE_NAMESERVERS"}},
		"a proxy by name":      {given{"TKG_IP_FAMILY": "ipv6", "TKG_HTTP_PROXY": "http://proxy:3128"}, nil},
		"a proxy by address":   {given{"TKG_IP_FAMILY": "ipv6", "TKG_HTTP_PROXY": "http://10.0.0.1:3128"}, []string{"TKG_HTTP_PROXY"}},
		"OIDC with no issuer":  {given{"IDENTITY_MANAGEMENT_TYPE": "oidc"}, []string{"SUPERVISOR_ISSUER_URL"}},
		"too little memory":    {given{"VSPHERE_WORKER_MEM_MIB": "1024"}, []string{"VSPHERE_WORKER_MEM_MIB"}},
		"a zone elsewhere":     {given{"AWS_REGION": "eu-west-1", "AWS_NODE_AZ": "us-east-1a"}, []string{"AWS_NODE_AZ"}},
		"a star in exceptions": {given{"TKG_NO_PROXY": "*.example"}, []string{"TKG_NO_PROXY"}},
	} {
		t.Run(name, func(t *testing.T) {
			text := func(key string) string { return test.values[key] }
			var got []string
			for _, rule := range rules().Checks {
				for _, key := range rule.Keys {
					if rule.applies("", text) && !rule.passes(key, text) {
						got = append(got, key)
					}
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}
