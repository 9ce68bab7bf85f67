# Validations for schema.yaml: each is a description and a test.
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:ip", "ip")
load("@ytt:regexp", "regexp")

cidr = ("an address range such as 10.0.0.0/16", lambda v: assert.try_to(lambda: ip.parse_cidr(v))[1] == None)
kubernetes_version = ("a full version such as v1.34.0", lambda v: regexp.match(r"^v\d+\.\d+\.\d+([-+][\w.+-]+)?$", v))
odd = ("an odd number, so that etcd has a majority", lambda v: v > 0 and v % 2 == 1)
base64_text = ("in base64", lambda v: assert.try_to(lambda: base64.decode(v))[1] == None)
size = ("a size such as 20Gi", lambda v: regexp.match(r"^\d+(\.\d+)?[MGT]i?$", v))
url = ("an address such as https://vcd.example.com", lambda v: regexp.match(r"^https?://\S+$", v))
zone_name = ("letters, digits and hyphens", lambda v: regexp.match(r"^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$", v))

# Names that differ only in case would give one name to two MachineDeployments.
distinct_zones = ("a list without duplicate zone names", lambda v: len({zone["name"].lower(): True for zone in v}) == len(v))

def without_zones(_, context):
  return len(context.root["VCD_ZONES"]) == 0
end

def without_password(_, context):
  return not context.root["VCD_USERNAME_B64"] or not context.root["VCD_PASSWORD_B64"]
end
