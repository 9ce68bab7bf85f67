# Calico, with the encapsulation that each provider's default firewall lets through.
load("@lcm:objects.star", "get", "refuse")
load("lib/plan.star", "add_chart", "obstacle", "pod_ranges")

def _network(provider, ranges):
  has_ipv6 = any([":" in block for block in ranges])
  if provider == "infrastructure-azure" and has_ipv6:
    # The cloud's controller manager routes each node's range.
    return {"bgp": "Disabled", "mtu": 1350}, "None", "HostLocal"
  elif provider == "infrastructure-azure":
    return {"bgp": "Disabled", "mtu": 1350}, "VXLAN", "Calico"
  elif provider in ["infrastructure-aws", "infrastructure-openstack"] and not has_ipv6:
    return {"bgp": "Enabled"}, "IPIP", "Calico"
  end
  return {"bgp": "Disabled"}, "VXLAN", "Calico"
end

def _obstacle(objects):
  if any(["cni" in get(o, "spec.clusterSelector.matchLabels", {}) for o in objects if o["kind"] == "ClusterResourceSet"]):
    return "the plan has a CNI of its own"
  elif any([get(o, "spec.template.spec.osDisk.osType", get(o, "spec.template.osDisk.osType")) == "Windows" for o in objects]):
    return "its values are for Linux, and the plan has machines with Windows"
  end
  return None if pod_ranges(objects) else "the Cluster names no range for its pods"
end

def add_calico(objects, values):
  reason = obstacle(objects) or _obstacle(objects)
  if reason:
    refuse(objects, ["ENABLE_CALICO"], None, reason)
    return
  end
  network, encapsulation, ipam = _network(values.LCM_PROVIDER_NAME, pod_ranges(objects))
  network["ipPools"] = [{"cidr": block, "encapsulation": encapsulation, "natOutgoing": "Enabled"} for block in pod_ranges(objects)]
  add_chart(objects, "calico", "https://docs.tigera.io/calico/charts", "tigera-operator", values.CALICO_CHART_VERSION, "tigera-operator", {
    "installation": {"cni": {"type": "Calico", "ipam": {"type": ipam}}, "calicoNetwork": network},
  })
end
