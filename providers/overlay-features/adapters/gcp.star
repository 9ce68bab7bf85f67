# GKE's control plane and pools.
load("pools.star", "add_labels", "add_taints", "fit_limits", "leave_to_service", "set_zones")

def configure(config):
  if config.is_control_plane:
    for name in ["audit", "api_server_flags"]:
      config.refuse(name, "GKE runs the API server itself")
    end
    return
  end
  leave_to_service(config, "GKE")
  add_labels(config, "kubernetesLabels")
  add_taints(config, "kubernetesTaints")
  zones = config.take("zones")
  if zones and int(config.replicas or 0) % len(zones):
    config.refuse("zones", "GKE gives each zone as many nodes, and %d is no multiple of %d" % (int(config.replicas), len(zones)))
  else:
    set_zones(config, "nodeLocations")
  end
  # Without this, the provider hands the pool to GKE's own autoscaler, and ignores its replicas.
  size = config.take("size")
  if size and not fit_limits(config, size, "scaling", "Count") and size["autoscaled"]:
    config.put("scaling", {"enableAutoscaling": False}, "extend")
  end
end
