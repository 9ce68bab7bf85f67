# What RKE2 and k3s share. folder is the stack's own, such as /etc/rancher/k3s.
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:data", "data")
load("@ytt:yaml", "yaml")
load("systemd.star", "EXPORT_PROXY", "proxy_files")

_BYPASS_PROXY = "/etc/lcm/bypass-proxy.sh"

def add_files(config, folder):
  files = config.take("files", [])
  if any([file["path"] == folder + "/config.yaml" for file in files]):
    config.refuse("files", "the provider overwrites %s/config.yaml; use a file in %s/config.yaml.d" % (folder, folder))
  else:
    config.add("files", [config.file(**file) for file in files])
  end
  return files
end

# add_proxy also gives the proxy to the plan's commands, and to the installer after them. Those commands may finish the config
# from which the node learns its endpoint, so that comes last.
def add_proxy(config, folder, service, commands):
  proxy = config.take("proxy")
  if proxy:
    config.add("files", proxy_files(config, proxy, [service]) + [config.file(_BYPASS_PROXY, data.read("bypass-proxy-agent.sh"))])
    config.add(commands, [EXPORT_PROXY], before="^")
    config.add(commands, ["sh %s %s/config.yaml || exit 1" % (_BYPASS_PROXY, folder), "systemctl daemon-reload; " + EXPORT_PROXY])
  end
end

# _endpoint returns a mirror's address for registries.yaml, in which a path takes the place of /v2.
def _endpoint(url):
  return url + "/v2" if url.count("/") > 2 and "/v2/" not in url + "/" else url
end

# take_mirrors returns the mirrors of registries.yaml, and the setting mirror.
def take_mirrors(config):
  registries = config.take("registries", [])
  has_own = [r for r in registries if r["registry"] == "docker.io" and (not r["repositories"] or any([n.startswith("rancher/") for n in r["repositories"]]))]
  if registries and not has_own:
    config.warn("pulls its own container images from docker.io/rancher, and the copy has none; list them under images in the BOM")
  end
  mirrors, mirror = {r["registry"]: {"endpoint": [r["url"]]} for r in registries}, config.take("mirror")
  if mirror:
    mirrors["*"] = {"endpoint": [_endpoint(mirror["url"])]}
  end
  return mirrors, mirror
end

def own_file(config, path):
  files = [file for file in config.get("files", []) if file.get("path") == path]
  return files[-1] if files else None
end

# _read returns the map in a file of a config, or None if it is elsewhere or is no plain YAML.
def _read(file):
  text = file.get("content", "")
  if file.get("contentFrom") or file.get("encoding", "base64") != "base64" or "encoding" not in file and "{{" in text:
    return None
  end
  content, failure = assert.try_to(lambda: yaml.decode(base64.decode(text) if "encoding" in file else text) or {})
  return content if not failure and type(content) == "dict" else None
end

def _merge(config, name, present, key, value):
  if present.get(key) == None:
    present[key] = value
  elif present[key] != value and name == "registries":
    config.warn("has its own mirror of %s, which is kept" % key)
  elif present[key] != value:
    config.refuse(name, "its registries.yaml has another entry for " + key)
  end
end

def _part(holder, key):
  holder[key] = holder.get(key) or {}
  return holder[key]
end

# write_registries adds the settings to registries.yaml, and keeps what the config has in that file.
def write_registries(config, folder, path):
  (mirrors, mirror), ca = take_mirrors(config), config.take("ca")
  own = own_file(config, path) or {"permissions": "0600"}
  content = _read(own)
  if content == None:
    for name in ["registries", "mirror", "ca"]:
      config.refuse(name, "its own %s is in a Secret, compressed or a template, so nothing can be added to it" % path)
    end
    return
  elif not mirrors and not ca:
    return
  end
  for key, value in mirrors.items():
    _merge(config, "mirror" if key == "*" else "registries", _part(content, "mirrors"), key, value)
  end
  is_secret = mirror != None and mirror["secret"]
  if is_secret:
    _merge(config, "mirror", _part(_part(content, "configs"), mirror["host"]), "auth", {"username": mirror["user"], "password": mirror["password"]})
  end
  if ca:
    config.add("files", [config.file(folder + "/registry-ca.crt", ca)])
    # The entry * does not reach a host that is a mirror's endpoint, or that has an entry of its own.
    endpoints = [url for entry in (content.get("mirrors") or {}).values() for url in (entry or {}).get("endpoint") or [] if not url.startswith("http:")]
    for host in ["*"] + [url.split("://")[-1].split("/")[0] for url in endpoints] + (content.get("configs") or {}).keys():
      _merge(config, "ca", _part(_part(_part(content, "configs"), host), "tls"), "ca_file", folder + "/registry-ca.crt")
    end
  end
  permissions = "0600" if is_secret else own.get("permissions", "0600")
  config.add("files", [config.file(path, yaml.encode(content), permissions, own.get("owner", "root:root"), is_secret)], "extend")
end
