# Writes lcm's settings for a node in the fields of a {{.Kind}}Config, or of its template. lcm refuses each setting that this
# does not take, and keeps what a plan has in these fields. `lcm bundle check` tries every setting.

# _text returns a field's value: the text itself, or where the nodes' Secret has it.
def _text(config, key, text, is_secret):
  return {"secretRef": {"name": config.secret(key, text), "key": key}} if is_secret else {"value": text}
end

def configure(config):
  config.add("files", [config.file(**file) for file in config.take("files", [])])
  config.add("timeServers", config.take("time_servers", []))
  config.put("labels", config.take("labels", {}), on_conflict="extend")
  config.add("taints", config.take("taints", []))
  config.put("mirrors", {entry["registry"]: {"value": entry["url"]} for entry in config.take("registries", [])}, on_conflict="keep")

  ca = config.take("ca")
  if ca:
    config.add("certificates", [ca])
  end

  proxy = config.take("proxy")
  if proxy:
    config.put("proxy", {name: _text(config, name + "-proxy", proxy[name], proxy["secret"]) for name in ["http", "https"] if proxy[name]})
    config.add("noProxy", proxy["no_proxy"])
  end

  mirror = config.take("mirror")
  if mirror:
    config.put("mirrors", {"*": {"value": mirror["url"]}})
  end
  if mirror and mirror["secret"]:
    config.put("logins", {mirror["host"]: _text(config, "mirror-login", mirror["user"] + ":" + mirror["password"], True)})
  end
end
