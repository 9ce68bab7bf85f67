# Gives a health check to each group of machines that has none.
load("@lcm:nodes.star", "control_plane_of", "offer")
load("@lcm:objects.star", "by_name", "class_of", "core", "ensure", "get", "is_v1beta1", "refuse")
load("lib/workers.star", "DEPLOYMENT_LABEL")

_CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
_FEATURE = ["ENABLE_MHC"]

def _checks(cluster):
  if is_v1beta1(cluster):
    return {"nodeStartupTimeout": "20m", "unhealthyConditions": [{"type": "Ready", "status": s, "timeout": "5m"} for s in ["Unknown", "False"]]}
  end
  return {"checks": {"nodeStartupTimeoutSeconds": 1200, "unhealthyNodeConditions": [{"type": "Ready", "status": s, "timeoutSeconds": 300} for s in ["Unknown", "False"]]}}
end

# _selector returns a check's selector as requirements: a key, the values that it may have or None, and whether it must have one.
def _selector(check):
  requirements = [(key, {value: True}, True) for key, value in get(check, "spec.selector.matchLabels", {}).items()]
  for e in get(check, "spec.selector.matchExpressions", []):
    values = {value: True for value in get(e, "values", [])} if e["operator"].endswith("In") else None
    requirements.append((e["key"], values, e["operator"] in ["In", "Exists"]))
  end
  return requirements
end

# _selectors files the manifest's selectors under one label that each needs, or under None, so that a group tries only those that may fit.
def _selectors(objects):
  filed = {}
  for selector in [_selector(check) for check in core(objects, "MachineHealthCheck")]:
    needed = [r for r in selector if r[2] and r[1] and r[0] != _CLUSTER_LABEL]
    for label in [(needed[0][0], value) for value in needed[0][1]] if needed else [None]:
      filed.setdefault(label, []).append(selector)
    end
  end
  return filed
end

def _is_covered(selectors, labels):
  def holds(key, values, wanted):
    return (key in labels and (values == None or labels[key] in values)) == wanted
  end
  return any([all([holds(*r) for r in selector]) for label in [None] + labels.items() for selector in selectors.get(label, [])])
end

# _can_repair reports whether the control plane of a Cluster or a ClusterClass has machines, and replaces the unhealthy ones.
def _can_repair(objects, names, owner):
  plane, has_machines = control_plane_of(names, owner)
  return has_machines and (not plane or offer(objects, {"health_check": True}, {"health_check": _FEATURE}, control_plane=plane))
end

def _plain(objects, cluster):
  cluster_name, selectors, names = cluster["metadata"]["name"], _selectors(objects), by_name(objects)
  def cover(name, own, template_labels):
    if _is_covered(selectors, dict(template_labels.items() + own.items() + [(_CLUSTER_LABEL, cluster_name)])):
      return
    end
    while ("MachineHealthCheck", name) in names:
      name += "-health"
    end
    spec = dict(_checks(cluster), clusterName=cluster_name, selector={"matchLabels": own})
    objects.append({"apiVersion": cluster["apiVersion"], "kind": "MachineHealthCheck", "metadata": {"name": name}, "spec": spec})
    names[("MachineHealthCheck", name)] = objects[-1]
  end
  plane = control_plane_of(names, cluster)[0]
  if _can_repair(objects, names, cluster):
    cover(cluster_name + "-control-plane", {"cluster.x-k8s.io/control-plane": ""}, get(plane, "spec.machineTemplate.metadata.labels", {}))
  elif not plane and get(cluster, "spec.controlPlaneRef"):
    refuse(objects, _FEATURE, cluster, "its control plane is not in the manifest")
  end
  for deployment in [d for d in core(objects, "MachineDeployment") if get(d, "spec.clusterName") == cluster_name]:
    own = deployment["metadata"]["name"]
    cover(own, {DEPLOYMENT_LABEL: own}, get(deployment, "spec.template.metadata.labels", {}))
  end
end

def _enable(cluster, entry, in_class):
  field, switch = ("machineHealthCheck", "enable") if is_v1beta1(cluster) else ("healthCheck", "enabled")
  check = ensure(entry, field, {})
  if not [key for key in check if key != switch] and not get(in_class, "healthCheck") and not get(in_class, "machineHealthCheck"):
    check.update(_checks(cluster))
  end
  check[switch] = True
end

def _topology(objects, cluster):
  cluster_class = class_of(objects, cluster)
  spec = get(cluster_class, "spec")
  if not cluster_class:
    refuse(objects, _FEATURE, cluster, "its ClusterClass is not in the manifest")
  elif _can_repair(objects, by_name(objects), cluster_class):
    _enable(cluster, ensure(cluster, "spec.topology.controlPlane", {}), spec["controlPlane"])
  end
  classes = {entry["class"]: entry for entry in get(spec, "workers.machineDeployments", [])}
  for entry in get(cluster, "spec.topology.workers.machineDeployments", []):
    _enable(cluster, entry, classes.get(entry["class"]))
  end
end

def check_health(objects, values):
  if not values.ENABLE_MHC:
    return
  end
  for cluster in core(objects, "Cluster"):
    (_topology if get(cluster, "spec.topology") else _plain)(objects, cluster)
    if core(objects, "MachinePool") or get(cluster, "spec.topology.workers.machinePools"):
      refuse(objects, _FEATURE, cluster, "it has machine pools, which only their provider repairs")
    elif not core(objects, "MachineHealthCheck") and not get(cluster, "spec.topology.controlPlane") and not get(cluster, "spec.topology.workers"):
      refuse(objects, _FEATURE, cluster, "it has no machines to check")
    end
  end
  if not core(objects, "Cluster"):
    refuse(objects, _FEATURE, None, "the manifest has no Cluster")
  end
end
