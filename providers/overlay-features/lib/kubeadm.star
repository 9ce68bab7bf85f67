# Puts the additions into every kubeadm config, and says where there is none to put them in.
load("@ytt:regexp", "regexp")
load("lib/additions.star", "ARGS", "for_control_plane", "for_nodes")
load("lib/objects.star", "by_name", "class_of", "copy", "core", "ensure", "get", "is_v1beta1", "title", "warn")
load("lib/secrets.star", "take_out")
load("lib/volumes.star", "for_files")

_CONFIG_AT = {
  "KubeadmControlPlane": "spec.kubeadmConfigSpec",
  "KubeadmControlPlaneTemplate": "spec.template.spec.kubeadmConfigSpec",
  "KubeadmConfig": "spec",
  "KubeadmConfigTemplate": "spec.template.spec",
}

def _names(additions):
  return {name: True for names, _, _ in additions for name in names}.keys()
end

def _identity(item):
  return item.get("path", item.get("name")) if type(item) == "dict" else item
end

# _merge adds items to a list, or to the map that holds flags in v1beta1. What is there stays, unless
# the user names that very flag.
def _merge(objects, owner, names, present, items):
  for item in copy(items):
    if type(present) == "dict":
      old = [{"name": item["name"], "value": present[item["name"]]}] if item["name"] in present else []
    else:
      old = [other for other in present if _identity(other) == _identity(item)]
    end
    replaces = names == ["APISERVER_EXTRA_ARGS"]
    if old and old != [item]:
      warn(objects, names, "%s has its own %s, which %s" % (title(owner), _identity(item), "is replaced" if replaces else "is kept"))
    end
    if old and not replaces:
      continue
    elif type(present) == "dict":
      present[item["name"]] = item["value"]
    elif old:
      old[0].update(item)
    else:
      # A command that pulls images needs the registry's settings in place.
      pulls = [i for i, other in enumerate(present) if type(other) == "string" and regexp.match(r"\b(images?|crictl) pull\b", other)]
      present.insert(pulls[0] if pulls else len(present), item)
    end
  end
end

def _is_windows(config):
  return get(config, "joinConfiguration.nodeRegistration.criSocket", "").startswith("npipe:") or any([get(f, "path", "")[1:2] == ":" for f in get(config, "files", [])])
end

def _configure(objects, object, additions):
  if not additions:
    return
  end
  config = ensure(object, _CONFIG_AT[object["kind"]], {})
  if _is_windows(config):
    warn(objects, _names(additions), "not applied to %s, which is for Windows" % title(object))
    return
  end
  for names, field, items in additions:
    _merge(objects, object, names, ensure(config, field, {} if field == ARGS and is_v1beta1(object) else []), items)
    if field == "ntp.servers":
      config["ntp"]["enabled"] = True
    end
  end
end

# A patch of a ClusterClass that sets a whole field would drop the additions, so it gets them too.
def _mend(objects, cluster_class, name, definition, additions):
  selector, mended = definition["selector"], []
  for patch in get(definition, "jsonPatches", []):
    mended.append(patch)
    for names, field, items in additions:
      path = "/" + (_CONFIG_AT[selector["kind"]] + "." + field).replace(".", "/")
      is_map = field == ARGS and is_v1beta1(selector)
      if not (path + "/").startswith(patch["path"] + "/"):
        continue
      elif patch.get("value") != None:
        holder = ensure({"value": patch["value"]}, ("value" + path[len(patch["path"]):]).replace("/", "."), {} if is_map else [])
        _merge(objects, cluster_class, names, holder, items)
      elif path == patch["path"] and patch["op"] != "remove":
        mended += [{"op": "add", "path": path + "/" + (item["name"] if is_map else "-"), "value": item["value"] if is_map else copy(item)} for item in items]
      else:
        warn(objects, names, "lost if the patch %s of %s is enabled, which replaces %s" % (name, title(cluster_class), patch["path"]))
      end
    end
  end
  if mended:
    definition["jsonPatches"] = mended
  end
end

# _references returns the references to control planes, and those to the configs of workers.
def _references(objects):
  planes = [get(cluster, "spec.controlPlaneRef", {}) for cluster in core(objects, "Cluster") if not get(cluster, "spec.topology")]
  workers = [(o, get(o, "spec.template.spec.bootstrap.configRef", {})) for o in core(objects, "MachineDeployment", "MachinePool", "MachineSet")]
  for o in core(objects, "ClusterClass"):
    planes.append(get(o, "spec.controlPlane.templateRef", get(o, "spec.controlPlane.ref", {})))
    for entry in get(o, "spec.workers.machineDeployments", []) + get(o, "spec.workers.machinePools", []):
      workers.append((o, get(entry, "bootstrap.templateRef", get(entry, "template.bootstrap.ref", {}))))
    end
  end
  return planes, workers
end

def _explain(objects, on_nodes, on_plane):
  held = by_name(objects)
  def obstacle(reference):
    if reference.get("kind") not in _CONFIG_AT:
      return "%s is not kubeadm's" % reference["kind"] if reference else "kubeadm does not set them up"
    end
    return None if (reference["kind"], reference.get("name")) in held else "%s/%s is not in the manifest" % (reference["kind"], reference.get("name"))
  end
  planes, workers = _references(objects)
  for reason in [obstacle(reference) for reference in planes if obstacle(reference)]:
    warn(objects, _names(on_plane), "not applied to the control plane's machines: " + reason)
  end
  for owner, reference in [pair for pair in workers if obstacle(pair[1])]:
    warn(objects, _names(on_nodes), "not applied to the workers of %s: %s" % (title(owner), obstacle(reference)))
  end
  for cluster in core(objects, "Cluster"):
    if get(cluster, "spec.topology") and not class_of(objects, cluster):
      warn(objects, _names(on_plane), "not applied: the ClusterClass of %s is not in the manifest" % title(cluster))
    end
  end
  if not core(objects, "Cluster", "ClusterClass") and not workers:
    warn(objects, _names(on_plane), "not applied: the manifest has no Cluster")
  end
end

def configure_nodes(objects, values):
  on_nodes = for_nodes(objects, values)
  held = take_out(objects, on_nodes)
  on_plane = on_nodes + for_control_plane(values)
  if values.NODE_NO_PROXY and not values.NODE_HTTP_PROXY and not values.NODE_HTTPS_PROXY:
    warn(objects, ["NODE_NO_PROXY"], "has no effect without NODE_HTTP_PROXY or NODE_HTTPS_PROXY")
  end
  for object in [o for o in objects if o["kind"] in _CONFIG_AT]:
    _configure(objects, object, on_plane if "ControlPlane" in object["kind"] else on_nodes)
  end
  volumes = []
  for object in [o for o in objects if o["kind"] in _CONFIG_AT and "ControlPlane" in o["kind"]]:
    own = for_files(get(object, _CONFIG_AT[object["kind"]]), values)
    _configure(objects, object, own)
    volumes += [addition for addition in own if addition not in volumes]
  end
  on_plane += volumes
  for cluster_class in core(objects, "ClusterClass"):
    for patch in get(cluster_class, "spec.patches", []):
      for definition in [d for d in get(patch, "definitions", []) if get(d, "selector.kind") in _CONFIG_AT]:
        _mend(objects, cluster_class, patch["name"], definition, on_plane if "ControlPlane" in definition["selector"]["kind"] else on_nodes)
      end
    end
  end
  _explain(objects, on_nodes, on_plane)
  if any([o["kind"] in _CONFIG_AT for o in objects]):
    objects.extend(held)
  end
end
