# Reads and changes a manifest, which is a list of plain maps.
load("@lcm:paths", native_copy="copy", native_get="get")

get, copy = native_get, native_copy

# ensure returns the value at a path. Where there is none it puts empty, and makes the maps on the way.
def ensure(value, path, empty):
  found = get(value, path)
  if found != None:
    return found
  end
  parent, _, key = path.rpartition(".")
  (ensure(value, parent, {}) if parent else value)[key] = empty
  return empty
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
