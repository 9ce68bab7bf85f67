# Reads and changes a manifest, which is a list of plain maps.

# _child returns what a map has under a key, or a list at an index, or None.
def _child(value, key):
  if type(value) == "dict":
    return value.get(key)
  end
  return value[int(key)] if type(value) == "list" and key.isdigit() and int(key) < len(value) else None
end

def get(value, path, default=None):
  for key in path.split("."):
    value = value.get(key) if type(value) == "dict" else _child(value, key)
    if value == None:
      return default
    end
  end
  return value
end

# ensure returns the value at a path. Where there is none it puts empty, and makes the maps on the way.
def ensure(value, path, empty):
  keys = path.split(".")
  for i, key in enumerate(keys):
    if _child(value, key) == None:
      value[key] = empty if i == len(keys) - 1 else {}
    end
    value = _child(value, key)
  end
  return value
end

def copy(value):
  if type(value) == "dict":
    return {key: copy(item) for key, item in value.items()}
  end
  return [copy(item) for item in value] if type(value) == "list" else value
end

def core(objects, *kinds):
  return [o for o in objects if o["kind"] in kinds and o["apiVersion"].startswith("cluster.x-k8s.io/")]
end

def find(objects, kind, name):
  found = [o for o in objects if o["kind"] == kind and get(o, "metadata.name") == name]
  return found[0] if found else None
end

# by_name is for many calls of find.
def by_name(objects):
  return {(o["kind"], get(o, "metadata.name")): o for o in reversed(objects)}
end

def title(object):
  return "%s/%s" % (object["kind"], get(object, "metadata.name"))
end

def is_v1beta1(object):
  return object["apiVersion"].endswith("/v1beta1")
end

# class_of returns a Cluster's ClusterClass, if the manifest holds it.
def class_of(objects, cluster):
  return find(objects, "ClusterClass", get(cluster, "spec.topology.classRef.name", get(cluster, "spec.topology.class")))
end

# topology_workers returns the entries of machineDeployments or machinePools in all Clusters.
def topology_workers(objects, field):
  return [entry for cluster in core(objects, "Cluster") for entry in get(cluster, "spec.topology.workers." + field, [])]
end

def warn(objects, variables, reason):
  objects.append({"apiVersion": "lcm/v1", "kind": "Warning", "message": ", ".join(variables) + ": " + reason})
end

# refuse says that what some variables ask for is not applied to an object, which may be None.
def refuse(objects, variables, object, reason):
  objects.append({"apiVersion": "lcm/v1", "kind": "Refusal", "variables": variables, "object": title(object) if object else "", "reason": reason})
end
