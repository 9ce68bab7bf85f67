# Moves the content of secret files into a Secret, which the kubeadm configs then name.
load("@lcm:secrets", "secrets")
load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("@ytt:sha256", "sha256")
load("lib/objects.star", "core")

def _key(path):
  return regexp.replace(r"[^\w.-]", path.rsplit("/", 1)[1][:100], "_").lstrip(".") + "-" + sha256.sum(path)[:8]
end

# take_out changes the additions' files that are marked secret, and returns the Secrets for them. The name of such a Secret
# ends in a hash of its content, so a new password changes each config, and Cluster API replaces the machines.
def take_out(objects, additions):
  files = [file for _, field, items in additions if field == "files" for file in items if file.pop("secret", False) and "content" in file]
  # The clusters of a class must agree on its templates, and so on this name.
  owners = core(objects, "ClusterClass") + core(objects, "Cluster") + objects
  if not files or not owners:
    return []
  end
  data = {_key(file["path"]): file.pop("content") for file in files}
  stem = owners[0]["metadata"]["name"][:230].rstrip(".-") + "-files"
  name = stem + "-" + secrets.hash(json.encode(data), stem)[:8]
  for file in files:
    file["contentFrom"] = {"secret": {"name": name, "key": _key(file["path"])}}
  end
  labels = {"lcm.cluster.x-k8s.io/hashed-name": "true", "clusterctl.cluster.x-k8s.io/move": ""}
  # A config is made in its cluster's namespace, wherever the class is.
  namespaces = {owner["metadata"].get("namespace"): True for owner in core(objects, "Cluster") or owners[:1]}
  return [
    {"apiVersion": "v1", "kind": "Secret", "metadata": dict({"namespace": namespace} if namespace else {}, name=name, labels=labels), "stringData": data}
    for namespace in namespaces
  ]
end
