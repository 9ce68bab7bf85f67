# Carries out an adapter's edits, on a config and on the patches of a ClusterClass that would undo them.
#
# An edit has the variables behind it, a field, the items for that field (a list or a map), and what to do where the field has
# another item of the same identity.
load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("objects.star", "copy", "core", "ensure", "get", "refuse", "title", "warn")

CONFLICTS = ["refuse", "keep", "replace", "extend"]

def identity(item):
  return item.get("path", item.get("name", item)) if type(item) == "dict" else item
end

# Starlark's own comparison fails on deep values.
def _same(a, b):
  return json.encode(a) == json.encode(b)
end

# _wins reports whether an edit's item takes the place of one that differs.
def _wins(objects, owner, edit, name):
  if edit["on_conflict"] == "refuse":
    refuse(objects, edit["variables"], owner, "it has its own %s" % name)
  elif edit["on_conflict"] != "extend":
    warn(objects, edit["variables"], "%s has its own %s, which is %s" % (title(owner), name, "kept" if edit["on_conflict"] == "keep" else "replaced"))
  end
  return edit["on_conflict"] in ["replace", "extend"]
end

def _merge_map(objects, owner, edit, present):
  for key, value in copy(edit["items"]).items():
    if present.get(key) == None or _same(present[key], value) or _wins(objects, owner, edit, key):
      present[key] = value
    end
  end
end

def _merge_list(objects, owner, edit, present):
  key, before = edit["key"], edit["before"]
  places = {str(key(item)): i for i, item in reversed(enumerate(present))}
  new = {}
  for item in copy(edit["items"]):
    at = places.get(str(key(item)))
    if at == None:
      new.setdefault(str(key(item)), item)
    elif not _same(present[at], item) and _wins(objects, owner, edit, key(item)):
      present[at] = item
    end
  end
  later = [i for i, item in enumerate(present) if before and type(item) == "string" and regexp.match(before, item)]
  at = later[0] if later else len(present)
  for i, item in enumerate(new.values()):
    present.insert(at + i, item)
  end
end

# apply makes an edit at a path below holder, which is owner or a part of it.
def apply(objects, owner, edit, holder, path):
  if type(edit["items"]) == "dict":
    _merge_map(objects, owner, edit, ensure(holder, path, {}))
  else:
    _merge_list(objects, owner, edit, ensure(holder, path, []))
  end
end

def _as_patches(edit, pointer):
  if type(edit["items"]) == "list":
    return [{"op": "add", "path": pointer + "/-", "value": copy(item)} for item in edit["items"]]
  end
  return [{"op": "add", "path": pointer + "/" + _escaped(key), "value": copy(value)} for key, value in edit["items"].items()]
end

def _escaped(key):
  return key.replace("~", "~0").replace("/", "~1")
end

# _overrides reports whether a patch within an edit's field sets one of the edit's own items.
def _overrides(patch, edit, pointer):
  if type(edit["items"]) == "dict":
    return patch["path"] in [pointer + "/" + _escaped(key) for key, value in edit["items"].items() if not _same(patch.get("value"), value)]
  end
  value = patch.get("value")
  is_file = patch["path"] == pointer + "/-" and type(value) == "dict" and "path" in value
  return is_file and any([not _same(item, value) and edit["key"](item) == edit["key"](value) for item in edit["items"]])
end

# _mend gives the edits to each patch that sets a whole field, since it would drop them.
def _mend(objects, cluster_class, patch, definition, edits):
  def lose(edit, path):
    if patch.get("enabledIf") or edit["on_conflict"] == "keep":
      warn(objects, edit["variables"], "lost if the patch %s of %s is enabled, which replaces %s" % (patch["name"], title(cluster_class), path))
    else:
      refuse(objects, edit["variables"], cluster_class, "its patch %s replaces %s" % (patch["name"], path))
    end
  end
  mended = []
  for step in get(definition, "jsonPatches", []):
    mended.append(step)
    for edit in edits:
      pointer = "/" + edit["path"].replace(".", "/")
      if not (pointer + "/").startswith(step["path"] + "/"):
        if _overrides(step, edit, pointer):
          lose(edit, step["path"])
        end
      elif step.get("value") != None:
        apply(objects, cluster_class, edit, step, ("value" + pointer[len(step["path"]):]).replace("/", "."))
      elif pointer == step["path"] and step["op"] != "remove":
        mended += _as_patches(edit, pointer)
      else:
        lose(edit, step["path"])
      end
    end
  end
  if mended:
    definition["jsonPatches"] = mended
  end
end

# mend_patches takes the edits by the kind of template that they were made in.
def mend_patches(objects, edits):
  for cluster_class in core(objects, "ClusterClass"):
    for patch in get(cluster_class, "spec.patches", []):
      for definition in [d for d in get(patch, "definitions", []) if get(d, "selector.kind") in edits]:
        _mend(objects, cluster_class, patch, definition, edits[definition["selector"]["kind"]].values())
      end
    end
  end
end
