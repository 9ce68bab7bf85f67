# Files for nodes with systemd and containerd.
load("@ytt:base64", "base64")
load("@ytt:json", "json")

PROXY_FILE = "/etc/lcm/proxy.env"
_REGISTRIES = "/etc/containerd/certs.d"

def drop_in(config, service, name, settings, permissions="0644"):
  return config.file("/etc/systemd/system/%s.service.d/%s.conf" % (service, name), "[Service]\n" + settings, permissions)
end

# proxy_variables returns those that have a value. No such value has a double quote, a backquote, a backslash or a line end.
def proxy_variables(proxy):
  variables = {"HTTP_PROXY": proxy["http"], "HTTPS_PROXY": proxy["https"], "NO_PROXY": ",".join(proxy["no_proxy"])}
  return {name: value for name, value in variables.items() if value}
end

# proxy_files gives a proxy to some services, through a file that both systemd and a shell can read.
def proxy_files(config, proxy, services):
  text = "".join(['%s="%s"\n' % (name, value.replace("$", "\\$")) for name, value in proxy_variables(proxy).items()])
  files = [config.file(PROXY_FILE, text, "0600", secret=proxy["secret"])]
  return files + [drop_in(config, service, "lcm-proxy", "EnvironmentFile=" + PROXY_FILE + "\n") for service in services]
end

# The commands of a config are one script, so this reaches those after it.
EXPORT_PROXY = "set -a; . " + PROXY_FILE + "; set +a"

# hosts_files returns containerd's files for a mirror and a CA, of which either may be None.
def hosts_files(config, mirror, ca):
  files, trust = [], ""
  if ca:
    files.append(config.file(_REGISTRIES + "/_default/ca.crt", ca))
    trust = 'ca = "%s"\n' % files[-1]["path"]
  end
  if mirror:
    table = "[host." + json.encode(mirror["url"])
    hosts = trust + table + ']\ncapabilities = ["pull", "resolve"]\n' + trust
    # Without this, containerd would add a /v2 of its own to such a path.
    hosts += "override_path = true\n" if "/v2/" in mirror["url"] else ""
    if mirror["secret"]:
      hosts += table + '.header]\nAuthorization = "Basic ' + base64.encode(mirror["user"] + ":" + mirror["password"]) + '"\n'
    end
    files.append(config.file(_REGISTRIES + "/_default/hosts.toml", hosts, "0600" if mirror["secret"] else "0644", secret=mirror["secret"]))
  end
  return files
end
