# Gives a health check to each group of machines that has none.
load("lib/objects.star", "class_of", "core", "ensure", "find", "get", "is_v1beta1", "title", "warn")
load("lib/workers.star", "DEPLOYMENT_LABEL")

_FEATURE = ["ENABLE_MHC"]
_NO_MACHINES = "not applied to the control plane of %s, which has no machines"

def _checks(cluster):
  if is_v1beta1(cluster):
    return {"nodeStartupTimeout": "20m", "unhealthyConditions": [{"type": "Ready", "status": s, "timeout": "5m"} for s in ["Unknown", "False"]]}
  end
  return {"checks": {"nodeStartupTimeoutSeconds": 1200, "unhealthyNodeConditions": [{"type": "Ready", "status": s, "timeoutSeconds": 300} for s in ["Unknown", "False"]]}}
end

def _selects(selector, labels):
  def holds(expression):
    found = expression["key"] in labels and (expression["operator"].endswith(("Exists", "Exist")) or labels[expression["key"]] in get(expression, "values", []))
    return found == (expression["operator"] in ["In", "Exists"])
  end
  return all([labels.get(key) == value for key, value in get(selector, "matchLabels", {}).items()] + [holds(e) for e in get(selector, "matchExpressions", [])])
end

def _cover(objects, cluster, name, own, template_labels):
  labels = dict(template_labels, **own)
  labels["cluster.x-k8s.io/cluster-name"] = cluster["metadata"]["name"]
  if not any([_selects(get(check, "spec.selector", {}), labels) for check in core(objects, "MachineHealthCheck")]):
    while find(objects, "MachineHealthCheck", name):
      name += "-health"
    end
    spec = dict(_checks(cluster), clusterName=cluster["metadata"]["name"], selector={"matchLabels": own})
    objects.append({"apiVersion": cluster["apiVersion"], "kind": "MachineHealthCheck", "metadata": {"name": name}, "spec": spec})
  end
end

def _plain(objects, cluster):
  name = cluster["metadata"]["name"]
  plane = find(objects, get(cluster, "spec.controlPlaneRef.kind"), get(cluster, "spec.controlPlaneRef.name"))
  if get(plane, "spec.machineTemplate"):
    _cover(objects, cluster, name + "-control-plane", {"cluster.x-k8s.io/control-plane": ""}, get(plane, "spec.machineTemplate.metadata.labels", {}))
  else:
    warn(objects, _FEATURE, _NO_MACHINES % title(cluster))
  end
  for deployment in [d for d in core(objects, "MachineDeployment") if get(d, "spec.clusterName") == name]:
    own = deployment["metadata"]["name"]
    _cover(objects, cluster, own, {DEPLOYMENT_LABEL: own}, get(deployment, "spec.template.metadata.labels", {}))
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
  spec = get(class_of(objects, cluster), "spec")
  if get(spec, "controlPlane.machineInfrastructure"):
    _enable(cluster, ensure(cluster, "spec.topology.controlPlane", {}), spec["controlPlane"])
  else:
    warn(objects, _FEATURE, (_NO_MACHINES if spec else "not applied to the control plane of %s, whose ClusterClass is not in the manifest") % title(cluster))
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
      warn(objects, _FEATURE, "not applied to machine pools, which their provider repairs")
    end
  end
  if not core(objects, "Cluster"):
    warn(objects, _FEATURE, "not applied: the manifest has no Cluster")
  end
end
