# Gathers what adapters keep out of their configs in one Secret.
load("@lcm:secrets", "secrets")
load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("@ytt:sha256", "sha256")
load("objects.star", "core")

# NAME stands for the Secret's name until all its content is known. No field of a config has such a text.
NAME = "\x00secret"

def key_for(path):
  return regexp.replace(r"[^\w.-]", path.rsplit("/", 1)[1][:100], "_").lstrip(".") + "-" + sha256.sum(path)[:8]
end

def _fill(value, name):
  for key in value.keys() if type(value) == "dict" else range(len(value)):
    if value[key] == NAME:
      value[key] = name
    elif type(value[key]) in ["dict", "list"]:
      _fill(value[key], name)
    end
  end
end

# add_secret adds the Secret, and names it in the objects that were changed. Its name ends in a hash of its content, so a
# new password changes each config, and Cluster API replaces the machines.
def add_secret(objects, changed, data):
  if not data:
    return
  end
  # The clusters of a class must agree on its templates, and so on this name.
  owners = core(objects, "ClusterClass") + core(objects, "Cluster") + objects
  stem = owners[0]["metadata"]["name"][:230].rstrip(".-") + "-files"
  name = stem + "-" + secrets.hash(json.encode(data), stem)[:8]
  _fill(changed + core(objects, "ClusterClass"), name)
  labels = {"lcm.cluster.x-k8s.io/hashed-name": "true", "clusterctl.cluster.x-k8s.io/move": ""}
  # A config is made in its cluster's namespace, wherever the class is.
  namespaces = {owner["metadata"].get("namespace"): True for owner in core(objects, "Cluster") or owners[:1]}
  objects.extend([
    {"apiVersion": "v1", "kind": "Secret", "metadata": dict({"namespace": namespace} if namespace else {}, name=name, labels=labels), "stringData": data}
    for namespace in namespaces
  ])
end
