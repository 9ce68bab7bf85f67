# Gives settings to the machines of a manifest, through the adapters of their kinds.
#
# A group of machines is offered each setting in this order, until an adapter takes it:
#
#   1. A machine pool's infrastructure. If that refuses the setting, the pool's bootstrap config is not asked.
#   2. The bootstrap config.
#   3. The control plane, if that has no machines of its own.
load("adapters.star", "adapters", "machine_paths")
load("config.star", "LEFT", "TAKEN", "adapt", "kind_of")
load("edits.star", "mend_patches")
load("objects.star", "by_name", "class_of", "core", "get", "refuse", "title")
load("secrets.star", "add_secret")

_FOR_CONTROL_PLANE = ["audit", "api_server_flags"]
# Cluster API's own fields carry these, so an adapter may add to them or refuse them, and need not take them.
_OPTIONAL = ["health_check", "zones", "size"]

def _start(objects, settings, variables, fields={}):
  return {
    "objects": objects, "settings": settings, "variables": {name: variables.get(name, [name]) for name in settings}, "fields": fields,
    "verdicts": {}, "edits": {}, "changed": {}, "secret": {}, "refused": {},
  }
end

def _finish(run):
  mend_patches(run["objects"], run["edits"])
  add_secret(run["objects"], run["changed"].values(), run["secret"])
end

# _ask returns an object's verdict on each of some settings. Groups may share the object, which gets each setting once.
def _ask(run, object, names, facts):
  known = run["verdicts"].setdefault((object["kind"], get(object, "metadata.namespace"), get(object, "metadata.name")), {})
  new = {name: run["settings"][name] for name in names if name not in known}
  if new:
    known.update(adapt(run, adapters.get(kind_of(object), adapters["*"]), object, new, facts))
  end
  return {name: known[name] for name in names}
end

def _why_left(object):
  kind = kind_of(object)
  return ("%s has no field for it" if kind in adapters else "no bundle has an adapter for %s") % kind
end

# _left returns, by setting, the object that does not take it and the reason.
def _left(run, object, names, facts):
  verdicts = _ask(run, object, names, facts)
  return {
    name: (object, verdict or _why_left(object)) for name, verdict in verdicts.items()
    if verdict != TAKEN and (verdict or name not in _OPTIONAL)
  }
end

# _offer returns what is left for a group of workers, as _left does.
def _offer(run, names, group):
  left, facts = {}, {"has_bootstrap": group["bootstrap"] != None, "replicas": group.get("replicas")}
  if group["pool"]:
    verdicts = _ask(run, group["pool"], names, dict(facts, is_pool=True))
    left = {name: (group["pool"], verdict) for name, verdict in verdicts.items() if verdict not in [TAKEN, LEFT]}
    names = [name for name in names if verdicts[name] == LEFT]
  end
  if group["bootstrap"]:
    return dict(left, **_left(run, group["bootstrap"], names, facts))
  end
  obstacle = group.get("obstacle") or ("it has no bootstrap config" + (", and " + _why_left(group["pool"]) if group["pool"] else ""))
  return dict(left, **{name: (group["owner"], obstacle) for name in names if name not in _OPTIONAL})
end

def _report(run, left):
  for name, cause in left.items():
    refuse(run["objects"], run["variables"][name], *cause)
    run["refused"][name] = True
  end
end

def _absent(reference):
  return "%s/%s is not in the manifest" % (reference.get("kind"), reference.get("name"))
end

def _target(held, reference):
  return held.get((reference.get("kind"), reference.get("name")))
end

def _template(entry, part):
  return get(entry, part + ".templateRef", get(entry, "template.%s.ref" % part, get(entry, part + ".ref", {})))
end

# _group returns a group of workers. Only a machine pool's infrastructure counts.
def _group(held, owner, bootstrap, pool):
  group = {"owner": owner, "bootstrap": _target(held, bootstrap), "pool": _target(held, pool)}
  missing = [reference for reference in [bootstrap, pool] if reference and not _target(held, reference)]
  return dict(group, obstacle=_absent(missing[0])) if missing else group
end

def _workers(objects, held):
  groups = []
  for o in core(objects, "MachineDeployment", "MachinePool", "MachineSet", "Machine"):
    spec = get(o, "spec" if o["kind"] == "Machine" else "spec.template.spec")
    groups.append(_group(held, o, get(spec, "bootstrap.configRef", {}), get(spec, "infrastructureRef", {}) if o["kind"] == "MachinePool" else {}))
  end
  for o in core(objects, "ClusterClass"):
    users = [cluster for cluster in core(objects, "Cluster") if get(class_of(objects, cluster), "metadata.name") == get(o, "metadata.name")]
    for field in ["machineDeployments", "machinePools"]:
      used = [entry.get("class") for cluster in users for entry in get(cluster, "spec.topology.workers." + field, [])]
      for entry in get(o, "spec.workers." + field, []):
        group = _group(held, o, _template(entry, "bootstrap"), _template(entry, "infrastructure") if field == "machinePools" else {})
        # A class of workers without machines gets what it can take, and refuses nothing.
        groups.append(dict(group, is_unused=users and entry.get("class") not in used))
      end
    end
  end
  # A config that nothing names is for workers that are made elsewhere.
  named = {(group["bootstrap"]["kind"], get(group["bootstrap"], "metadata.name")): True for group in groups if group["bootstrap"]}
  alone = [o for key, o in held.items() if key not in named and kind_of(o) in adapters and o["apiVersion"].startswith("bootstrap.")]
  return groups + [{"owner": o, "bootstrap": o, "pool": None} for o in alone]
end

# control_plane_of returns the control plane of a Cluster or a ClusterClass, or None, and whether it has machines.
def control_plane_of(held, owner):
  if owner["kind"] == "ClusterClass":
    return _target(held, _template(owner, "spec.controlPlane")), get(owner, "spec.controlPlane.machineInfrastructure") != None
  end
  plane = _target(held, get(owner, "spec.controlPlaneRef", {}))
  return plane, any([get(plane, path) for path in machine_paths])
end

# pool_of returns the infrastructure of a MachinePool, or of an entry of a Cluster's machinePools, or None.
def pool_of(objects, held, owner, entry=None):
  if entry == None:
    return _target(held, get(owner, "spec.template.spec.infrastructureRef", {}))
  end
  classes = [c for c in get(class_of(objects, owner), "spec.workers.machinePools", []) if c.get("class") == entry.get("class")]
  return _target(held, _template(classes[0], "infrastructure")) if classes else None
end

# _control_planes returns each control plane with whether it has machines, and refuses the settings where one is missing.
def _control_planes(run, held):
  objects, planes = run["objects"], []
  def lack(owner, reason):
    _report(run, {name: (owner, reason) for name in run["settings"]})
  end
  for owner in core(objects, "Cluster", "ClusterClass"):
    reference = _template(owner, "spec.controlPlane") or get(owner, "spec.controlPlaneRef")
    if get(owner, "spec.topology"):
      if not class_of(objects, owner):
        lack(owner, "its ClusterClass is not in the manifest")
      end
    elif reference and not _target(held, reference):
      lack(owner, _absent(reference))
    elif reference:
      planes.append(control_plane_of(held, owner))
    end
  end
  named = [title(plane) for plane, _ in planes]
  return planes + [(o, True) for o in held.values() if kind_of(o) in adapters and o["apiVersion"].startswith("controlplane.") and title(o) not in named]
end

# configure gives settings to all machines. variables says, by setting, which ones a refusal is to name.
def configure(objects, settings, variables={}):
  if not settings:
    return
  end
  run, held = _start(objects, settings, variables), by_name(objects)
  on_nodes = [name for name in settings if name not in _FOR_CONTROL_PLANE]
  groups, planes = _workers(objects, held), _control_planes(run, held)
  lefts = [_offer(run, on_nodes, group) for group in groups]
  lefts = [left for left, group in zip(lefts, groups) if not group.get("is_unused")]
  has_machines = groups or any([own for _, own in planes])
  for plane, own in planes:
    names = [name for name in settings if own or name not in on_nodes or any([name in left for left in lefts])]
    left = _left(run, plane, names, {"is_control_plane": True})
    if "api_server_flags" in names and "api_server_flags" not in left and not plane["kind"].startswith("Kubeadm"):
      objects.append({"apiVersion": "lcm/v1", "kind": "APIServerFlags", "flags": settings["api_server_flags"]})
    end
    if not own:
      lefts = [{name: cause for name, cause in theirs.items() if name in left} for theirs in lefts]
      # A managed control plane that has a reason knows better than its pools.
      left = {name: cause for name, cause in left.items() if name not in on_nodes or _ask(run, plane, [name], {})[name]}
    end
    _report(run, left)
  end
  for left in lefts:
    _report(run, left)
  end
  for name in [name for name in settings if name not in run["refused"]]:
    if not (has_machines if name in on_nodes else planes):
      _report(run, {name: (None, "the manifest has no " + ("machines" if name in on_nodes else "control plane"))})
    end
  end
  _finish(run)
end

# offer gives settings to one group: a control plane, or the bootstrap config and the pool's infrastructure of some workers.
# It reports whether none was refused. fields lists, by kind, the lists and maps of text that the kind's schema has.
def offer(objects, settings, variables={}, control_plane=None, bootstrap=None, pool=None, replicas=None, fields={}):
  run = _start(objects, settings, variables, fields)
  if control_plane:
    left = _left(run, control_plane, settings.keys(), {"is_control_plane": True})
  else:
    left = _offer(run, settings.keys(), {"owner": pool, "bootstrap": bootstrap, "pool": pool, "replicas": replicas})
  end
  _report(run, left)
  _finish(run)
  return not left
end
