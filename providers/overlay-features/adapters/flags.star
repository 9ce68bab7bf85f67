# What adapters share about the flags of Kubernetes' programs.
load("@ytt:regexp", "regexp")

AUDIT_LOGS = "/var/log/kubernetes/audit"

# audit_flags leaves out those that the user gives.
def audit_flags(policy, given):
  flags = {"audit-policy-file": policy, "audit-log-path": AUDIT_LOGS + "/audit.log", "audit-log-maxage": "30", "audit-log-maxbackup": "10", "audit-log-maxsize": "100"}
  return {name: value for name, value in flags.items() if name not in given}
end

def name_of(text):
  return text.lstrip("-").split("=", 1)[0]
end

# as_texts and as_pairs convert between a map and a list of NAME=VALUE.
def as_texts(pairs):
  return [name + "=" + value for name, value in pairs.items()]
end

def as_pairs(texts):
  return [(name_of(text), text.partition("=")[2]) for text in texts]
end

def taint_texts(taints):
  return [taint["key"] + ("=" + taint["value"] if taint["value"] else "") + ":" + taint["effect"] for taint in taints]
end

# taint_objects leaves out an empty value, as Kubernetes does.
def taint_objects(taints):
  return [{field: text for field, text in taint.items() if text} for taint in taints]
end

# taint_key tells taints apart, as text or as an object. A node has one for each key and effect.
def taint_key(taint):
  return regexp.replace("=[^:]*", taint, "") if type(taint) == "string" else "%s:%s" % (taint.get("key"), taint.get("effect"))
end

# joined returns a flag's value, which may be None, with more items.
def joined(value, items):
  return ",".join(([value] if value else []) + items)
end

# add_kubelet_flags takes labels and taints into a map of the kubelet's flags.
def add_kubelet_flags(config, field):
  for name, items in {"node-labels": as_texts(config.take("labels", {})), "register-with-taints": taint_texts(config.take("taints", []))}.items():
    if items:
      config.put(field, {name: joined(config.get(field + "." + name), items)}, on_conflict="extend")
    end
  end
end

# add_to_agent takes labels and taints into the lists of an agentConfig.
def add_to_agent(config):
  config.add("agentConfig.nodeLabels", as_texts(config.take("labels", {})), on_conflict="extend", key=name_of)
  config.add("agentConfig.nodeTaints", taint_texts(config.take("taints", [])), on_conflict="extend", key=taint_key)
end

def _words(text):
  return regexp.replace(r"[^\w./@+-]+", text, " ").split()
end

# named_files returns the paths among some files that a program reads: those in its flags, which are pairs, and those that
# such a file names in turn, as an admission config or a kubeconfig does.
def named_files(flags, files):
  contents = {file["path"]: file["content"] for file in files}
  # A log is written and renamed, which a mounted file does not allow.
  words = [word for name, value in flags if contents and not regexp.match(r"log-(path|file)$", name) for word in _words(str(value))]
  paths = {word: True for word in words if word in contents}.keys()
  for i in range(len(contents)):
    if i == len(paths):
      break
    end
    folder = paths[i].rsplit("/", 1)[0]
    for word in _words(contents[paths[i]]):
      path = word if word.startswith("/") else folder + "/" + regexp.replace(r"^\./", word, "")
      if path in contents and path not in paths:
        paths.append(path)
      end
    end
  end
  return paths
end
