# Delivers manifests to a cluster through a ClusterResourceSet of its own.
load("@lcm:objects.star", "core", "ensure", "refuse")
load("@ytt:assert", "assert")
load("@ytt:regexp", "regexp")
load("@ytt:sha256", "sha256")

_LABEL = "lcm.cluster.x-k8s.io/resources"
# kubectl apply keeps a copy of an object in an annotation of at most 256 KiB, and a Secret holds 1 MiB.
_PART, _LARGEST = 200000, 1000000

# _parts cuts a stream of documents between them.
def _parts(text):
  text = text.replace("\r\n", "\n").replace("\xef\xbb\xbf", "")
  parts, size = [], _PART
  for document in regexp.replace(r"(?m)^---[ \t]*(#.*)?$", text, "\x00").split("\x00"):
    if not regexp.match(r"(?m)^\s*[^#\s]", document):
      continue
    elif len(document) > _LARGEST:
      assert.fail("CLUSTER_RESOURCES has an object of %d bytes, and a Secret holds at most %d" % (len(document), _LARGEST))
    elif size + len(document) > _PART:
      parts.append([])
      size = 0
    end
    parts[-1].append(document.lstrip("\n") + ("" if document.endswith("\n") else "\n"))
    size += len(document)
  end
  return ["---\n".join(part) for part in parts]
end

def deliver(objects, values):
  if not values.CLUSTER_RESOURCES:
    return
  end
  parts, clusters = _parts(values.CLUSTER_RESOURCES), core(objects, "Cluster")
  if not regexp.match(r"\bkind\b", values.CLUSTER_RESOURCES):
    assert.fail("CLUSTER_RESOURCES must hold the manifests themselves; for a file use --set-file CLUSTER_RESOURCES=FILE")
  elif not clusters:
    refuse(objects, ["CLUSTER_RESOURCES"], None, "the manifest has no Cluster")
  end
  for cluster in clusters:
    name = cluster["metadata"]["name"]
    mark = name if len(name) <= 63 else sha256.sum(name)[:32]
    ensure(cluster, "metadata.labels", {})[_LABEL] = mark
    def metadata(suffix):
      return dict({key: value for key, value in cluster["metadata"].items() if key == "namespace"}, name=name + "-resources" + suffix)
    end
    for i, part in enumerate(parts):
      objects.append({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("-%d" % i), "type": "addons.cluster.x-k8s.io/resource-set", "stringData": {"resources.yaml": part}})
    end
    objects.append({"apiVersion": "addons." + cluster["apiVersion"], "kind": "ClusterResourceSet", "metadata": metadata(""), "spec": {
      "strategy": "Reconcile",
      "clusterSelector": {"matchLabels": {_LABEL: mark}},
      "resources": [{"kind": "Secret", "name": "%s-resources-%d" % (name, i)} for i in range(len(parts))],
    }})
  end
end
