# The control plane of EKS, and the machine pools of EKS, ROSA and EC2.
load("pools.star", "add_labels", "add_taints", "fit_limits", "leave_to_service", "set_zones")

_EFFECTS = {"NoSchedule": "no-schedule", "NoExecute": "no-execute", "PreferNoSchedule": "prefer-no-schedule"}

def _control_plane(config):
  config.refuse("api_server_flags", "EKS runs the API server itself")
  # EKS logs to CloudWatch, with a policy of its own. The schema wants every switch.
  if config.take("audit"):
    switches = {name: config.get("logging." + name, False) for name in ["apiServer", "authenticator", "controllerManager", "scheduler"]}
    config.put("logging", dict(switches, audit=True), "extend")
  end
end

# Subnets come first, then the pool's own zones, and then the MachinePool's.
def _zones(config, subnets):
  if config.get(subnets):
    config.refuse("zones", "its %s decide the zones" % subnets)
  elif config.get("availabilityZones"):
    set_zones(config, "availabilityZones")
  end
end

# These limits start no autoscaler, but the group cannot leave them.
def _limits(config, field):
  size = config.take("size")
  if size and not fit_limits(config, size, field, "Size") and size["autoscaled"]:
    config.put(field, {"minSize": size["min"], "maxSize": size["max"]}, "extend")
  end
end

def _managed_pool(config):
  _zones(config, "subnetIDs")
  _limits(config, "scaling")
  # Only a launch template carries a bootstrap config to the nodes.
  if not config.get("awsLaunchTemplate") or not config.has_bootstrap:
    leave_to_service(config, "without a launch template and a bootstrap config, EKS")
    add_labels(config, "labels")
    add_taints(config, "taints", _EFFECTS)
  end
end

def configure(config):
  if config.is_control_plane:
    _control_plane(config)
  elif config.kind == "AWSManagedMachinePool":
    _managed_pool(config)
  elif config.kind == "AWSMachinePool":
    _zones(config, "subnets")
    _limits(config, "")
  else:
    leave_to_service(config, "ROSA")
    config.refuse("zones", "its subnet decides the zone")
    add_labels(config, "labels")
    add_taints(config, "taints")
  end
end
