# Validations for schema.yaml: each is a description and a test.
load("@ytt:assert", "assert")
load("@ytt:ip", "ip")
load("@ytt:regexp", "regexp")

cidr = ("an address range such as 10.0.0.0/16", lambda v: assert.try_to(lambda: ip.parse_cidr(v))[1] == None)
domain = ("a domain such as cluster.local", lambda v: regexp.match(r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$", v))
kubernetes_version = ("a full version such as v1.34.0", lambda v: regexp.match(r"^v\d+\.\d+\.\d+([-+][\w.+-]+)?$", v))
odd = ("an odd number, so that etcd has a majority", lambda v: v > 0 and v % 2 == 1)
