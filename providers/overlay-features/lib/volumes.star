# Gives the control plane's pods the files of NODE_FILES that their flags name.
load("@ytt:regexp", "regexp")
load("@ytt:sha256", "sha256")
load("lib/objects.star", "get")

# kubeadm mounts these, and the folder of the cluster's certificates, into all but the scheduler.
_CA_FOLDERS = [
  "/etc/ssl/certs", "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
  "/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
]

def _words(text):
  return regexp.replace(r"[^\w./@+-]+", text, " ").split()
end

def _flags(program):
  flags = get(program, "extraArgs", [])
  return flags.items() if type(flags) == "dict" else [(flag.get("name", ""), flag.get("value", "")) for flag in flags]
end

# _named returns the paths that a program reads: those in its flags, and those that such a file names in turn, as an admission
# config or a kubeconfig does.
def _named(program, contents):
  # A log is written and renamed, which a mounted file does not allow.
  words = [word for name, value in _flags(program) if not regexp.match(r"log-(path|file)$", name) for word in _words(str(value))]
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

def _volume(path):
  return {"name": "node-file-" + sha256.sum(path)[:8], "hostPath": path, "mountPath": path, "readOnly": True, "pathType": "File"}
end

# for_files returns the additions for a control plane's config that already has the features' flags and volumes.
def for_files(config, values):
  additions, contents = [], {file.path: file.content for file in values.NODE_FILES}
  for name in ["apiServer", "controllerManager", "scheduler"]:
    program = get(config, "clusterConfiguration." + name, {})
    mounted = [volume.get("mountPath") for volume in get(program, "extraVolumes", []) if volume.get("mountPath")]
    if name != "scheduler":
      mounted += _CA_FOLDERS + [get(config, "clusterConfiguration.certificatesDir") or "/etc/kubernetes/pki"]
    end
    missing = [path for path in _named(program, contents) if not any([(path + "/").startswith(at.rstrip("/") + "/") for at in mounted])]
    if missing:
      additions.append((["NODE_FILES"], "clusterConfiguration.%s.extraVolumes" % name, [_volume(path) for path in missing]))
    end
  end
  return additions
end
