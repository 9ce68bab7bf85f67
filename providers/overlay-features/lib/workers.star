# Spreads workers over zones, and hands them to the cluster autoscaler.
load("@lcm:nodes.star", "offer", "pool_of")
load("@lcm:objects.star", "by_name", "copy", "core", "ensure", "get", "refuse", "topology_workers", "warn")
load("@ytt:assert", "assert")
load("@ytt:regexp", "regexp")
load("@ytt:sha256", "sha256")

DEPLOYMENT_LABEL = "cluster.x-k8s.io/deployment-name"
_POOL_LABEL = "lcm.cluster.x-k8s.io/node-pool"
_AUTOSCALER = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-%s-size"

# _zoned returns a name that is valid as a label's value, and differs for any two zones.
def _zoned(name, zone):
  plain = name + "-" + regexp.replace(r"[^a-z0-9]+", zone.lower(), "-").strip("-")
  return plain if plain == name + "-" + zone and len(plain) <= 63 else plain[:56].rstrip("-.") + "-" + sha256.sum(name + " " + zone)[:6]
end

def _is_node_pool(group):
  return _POOL_LABEL in get(group, "metadata.labels", {})
end

# _spreadable leaves out the node pools that have a zone.
def _spreadable(groups):
  paths = ["failureDomain", "failureDomains", "spec.failureDomains", "spec.template.spec.failureDomain"]
  return [group for group in groups if not (_is_node_pool(group) and any([get(group, path) for path in paths]))]
end

def _share(fields, i, zones):
  if fields.get("replicas") != None:
    fields["replicas"] = (int(fields["replicas"]) + len(zones) - 1 - i) // len(zones)
  end
end

def _split_deployment(deployment, zones):
  parts = [copy(deployment) for _ in zones]
  for i, part in enumerate(parts):
    name = _zoned(deployment["metadata"]["name"], zones[i])
    part["metadata"]["name"] = name
    ensure(part, "spec.template.spec", {})["failureDomain"] = zones[i]
    # Each must select only its own machines.
    for labels in ["spec.selector.matchLabels", "spec.template.metadata.labels"]:
      ensure(part, labels, {})[DEPLOYMENT_LABEL] = name
    end
    _share(part["spec"], i, zones)
  end
  return parts
end

# _split_deployments puts the parts of each in its place, and makes its health checks select them.
def _split_deployments(objects, zones):
  parts = {d["metadata"]["name"]: _split_deployment(d, zones) for d in _spreadable(core(objects, "MachineDeployment"))}
  before = list(objects)
  objects.clear()
  for object in before:
    objects.extend(parts.get(object["metadata"]["name"], [object]) if core([object], "MachineDeployment") else [object])
  end
  for check in core(objects, "MachineHealthCheck"):
    selector = get(check, "spec.selector", {})
    if get(selector, "matchLabels", {}).get(DEPLOYMENT_LABEL) in parts:
      ensure(selector, "matchExpressions", []).append({"key": DEPLOYMENT_LABEL, "operator": "In", "values": [selector["matchLabels"].pop(DEPLOYMENT_LABEL)]})
    end
    for expression in [e for e in get(selector, "matchExpressions", []) if e["key"] == DEPLOYMENT_LABEL and get(e, "values")]:
      names = expression["values"]
      expression["values"] = [name for name in names if name not in parts] + [part["metadata"]["name"] for name in names for part in parts.get(name, [])]
    end
  end
end

def _split_entry(entry, zones):
  parts = [dict(copy(entry), name=_zoned(entry["name"], zone), failureDomain=zone) for zone in zones]
  for i, part in enumerate(parts):
    _share(part, i, zones)
  end
  return parts
end

# _tell_pools gives a setting to the infrastructure of each machine pool that is chosen, which may have a field of its own for it.
def _tell_pools(objects, values, is_chosen, name, value, variables):
  names = by_name(objects)
  pools = [(pool, pool.get("spec"), pool_of(objects, names, pool)) for pool in core(objects, "MachinePool")]
  for cluster in core(objects, "Cluster"):
    pools += [(entry, entry, pool_of(objects, names, cluster, entry)) for entry in get(cluster, "spec.topology.workers.machinePools", [])]
  end
  for group, spec, infrastructure in pools:
    if infrastructure and is_chosen(group):
      replicas = get(spec, "replicas") if values.AUTOSCALER_MIN_SIZE == None or _is_node_pool(group) else values.AUTOSCALER_MIN_SIZE
      offer(objects, {name: value}, {name: variables}, pool=infrastructure, replicas=replicas)
    end
  end
end

def spread(objects, values):
  zones = list(values.WORKER_ZONES)
  if not zones:
    return
  end
  deployments, entries = _spreadable(core(objects, "MachineDeployment")), _spreadable(topology_workers(objects, "machineDeployments"))
  pools = [ensure(pool, "spec", {}) for pool in _spreadable(core(objects, "MachinePool"))] + _spreadable(topology_workers(objects, "machinePools"))
  taken = {domain: True for domain in [get(d, "spec.template.spec.failureDomain") for d in deployments] + [get(e, "failureDomain") for e in entries] if domain}
  if len(taken) > 1 or not deployments + entries + pools:
    refuse(objects, ["WORKER_ZONES"], None, "the plan already spreads its workers over " + ", ".join(taken.keys()) if taken else "the plan has no workers")
    return
  end
  for domain in [domain for domain in taken if domain not in zones]:
    warn(objects, ["WORKER_ZONES"], "the plan's failure domain %s is replaced" % domain)
  end
  _tell_pools(objects, values, lambda group: _spreadable([group]), "zones", zones, ["WORKER_ZONES"])
  _split_deployments(objects, zones)
  for workers in [get(cluster, "spec.topology.workers") for cluster in core(objects, "Cluster")]:
    if get(workers, "machineDeployments"):
      workers["machineDeployments"] = [part for entry in workers["machineDeployments"] for part in (_split_entry(entry, zones) if _spreadable([entry]) else [entry])]
    end
  end
  for pool in pools:
    pool["failureDomains"] = list(zones)
  end
end

def autoscale(objects, values):
  least, most = values.AUTOSCALER_MIN_SIZE, values.AUTOSCALER_MAX_SIZE
  if least == None and most == None:
    return
  elif least == None or most == None or least > most:
    assert.fail("give both AUTOSCALER_MIN_SIZE and AUTOSCALER_MAX_SIZE, the first no larger than the second")
  end
  groups = [(o, ensure(o, "spec", {})) for o in core(objects, "MachineDeployment", "MachinePool")]
  groups += [(entry, entry) for entry in topology_workers(objects, "machineDeployments") + topology_workers(objects, "machinePools")]
  # A node pool has a size of its own.
  groups = [pair for pair in groups if not _is_node_pool(pair[0])]
  variables = ["AUTOSCALER_MIN_SIZE", "AUTOSCALER_MAX_SIZE"]
  if not groups:
    refuse(objects, variables, None, "the plan has no workers")
  end
  _tell_pools(objects, values, lambda group: not _is_node_pool(group), "size", {"min": least, "max": most, "autoscaled": True}, variables)
  for group, spec in groups:
    ensure(group, "metadata.annotations", {}).update({_AUTOSCALER % "min": str(least), _AUTOSCALER % "max": str(most)})
    # A fixed count would undo the autoscaler's work on every apply.
    spec.pop("replicas", None)
  end
end
