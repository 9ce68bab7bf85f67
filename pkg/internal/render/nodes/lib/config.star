# Runs the adapter of one object. docs/adapters.md describes what the adapter is given.
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:struct", "struct")
load("edits.star", "CONFLICTS", "apply", "identity")
load("objects.star", "copy", "core", "get", "title", "warn")
load("secrets.star", "NAME", "key_for")

# The verdicts on a setting. Any other is the reason of a refusal.
TAKEN, LEFT = True, False

_SETTINGS = "proxy mirror ca files time_servers registries audit api_server_flags labels taints zones size health_check".split()

def kind_of(object):
  return object["kind"][:-len("Template")] if object["kind"].endswith("Template") else object["kind"]
end

def _secret(run, key, content):
  if run["secret"].setdefault(key, content) != content:
    assert.fail("two configs want different contents under the key %s of the nodes' Secret" % key)
  end
  return NAME
end

_PLAIN = "\n\t" + r""" !"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_`abcdefghijklmnopqrstuvwxyz{|}~"""

# _survives_cloud_init reports whether neither its Jinja nor its YAML would change a file's content.
def _survives_cloud_init(text):
  has_plain_ends = not text.startswith((" ", "\t", "\n")) and text.endswith("\n") and not text.endswith("\n\n")
  return has_plain_ends and not text.lstrip(_PLAIN) and "{{" not in text and "{%" not in text and "{#" not in text
end

def _file(run, path, content, permissions="0644", owner="root:root", secret=False):
  entry = {"path": path, "owner": owner, "permissions": permissions}
  if content and not _survives_cloud_init(content):
    content, entry["encoding"] = base64.encode(content), "base64"
  end
  if content and secret:
    key = key_for(path)
    if run["secret"].get(key, content) != content:
      key += "-" + str(len(run["secret"]))
    end
    entry["contentFrom"] = {"secret": {"name": _secret(run, key, content), "key": key}}
  elif content:
    entry["content"] = content
  end
  return entry
end

# adapt offers settings to an object's adapter, and returns the verdict on each. facts says what the object is used for.
def adapt(run, configure, object, settings, facts):
  objects, verdicts = run["objects"], {name: LEFT for name in settings}
  root = "spec.template.spec" if object["kind"].endswith("Template") else "spec"
  # Edits are for the settings that were taken since the edit before.
  current = {"settings": [], "is_edited": False}
  def variables():
    return {variable: True for name in current["settings"] for variable in run["variables"][name]}.keys()
  end
  def check(holds, mistake):
    if not holds:
      assert.fail("the adapter of %s %s" % (kind_of(object), mistake))
    end
  end
  def check_name(name):
    check(name in _SETTINGS, "names the setting %r, which is none of %s" % (name, ", ".join(_SETTINGS)))
  end
  def take(name, default=None):
    check_name(name)
    if name not in settings:
      return default
    end
    current["settings"] = ([] if current["is_edited"] else current["settings"]) + [name]
    current["is_edited"], verdicts[name] = False, verdicts[name] or TAKEN
    return copy(settings[name])
  end
  def refuse(name, reason):
    check_name(name)
    if name in settings:
      verdicts[name] = reason
      current["settings"] = [other for other in current["settings"] if other != name]
    end
  end
  def edit(path, items, on_conflict, key=None, before=None):
    check(on_conflict in CONFLICTS, "gives on_conflict %r, which is none of %s" % (on_conflict, ", ".join(CONFLICTS)))
    check(items == None or type(items) == ("list" if key else "dict"), "gives a %s for %s; add takes a list, and put a map" % (type(items), path))
    if items:
      current["is_edited"] = True
      made = {"variables": variables(), "path": path, "items": items, "on_conflict": on_conflict, "key": key, "before": before}
      apply(objects, object, made, object, path)
      run["edits"].setdefault(object["kind"], {}).setdefault(path + str([key(item) for item in items] if key else items.keys()), made)
      run["changed"][title(object)] = object
    end
  end
  def config_at(base):
    def at(field):
      return base + "." + field if field else base
    end
    return struct.make(
      kind=kind_of(object), version=object["apiVersion"].rsplit("/", 1)[-1], settings=settings.keys(),
      namespace=get((core(objects, "Cluster") + [object])[0], "metadata.namespace", "default"),
      is_control_plane=facts.get("is_control_plane", False), is_pool=facts.get("is_pool", False),
      has_bootstrap=facts.get("has_bootstrap", False), replicas=facts.get("replicas"),
      take=take, refuse=refuse,
      warn=lambda text: warn(objects, variables(), title(object) + " " + text),
      within=lambda field: config_at(at(field)),
      get=lambda field, default=None: copy(get(object, at(field), default)),
      has=lambda field: at(field)[len(root) + 1:] in run["fields"].get(object["kind"], []),
      add=lambda field, items, on_conflict="refuse", key=identity, before=None: edit(at(field), items, on_conflict, key, before),
      put=lambda field, items, on_conflict="refuse": edit(at(field), items, on_conflict),
      file=lambda *args, **named: _file(run, *args, **named),
      secret=lambda key, content: _secret(run, key, content),
    )
  end
  configure(config_at(root))
  return verdicts
end
