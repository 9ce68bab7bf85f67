# The clouds' controller managers. Each function returns the chart's repository, name, version and values, or why there is none.
load("@lcm:objects.star", "core", "get", "refuse")
load("@ytt:json", "json")
load("lib/plan.star", "add_chart", "minor", "obstacle", "pod_ranges")

# The chart picks its container image by the cluster's version, and reads the azure.json that the provider puts on each node.
def _azure(objects):
  manager = {"clusterCIDR": ",".join(pod_ranges(objects))}
  if "flatcar" in json.encode([get(o, "spec.template.spec.image") for o in objects]):
    manager["caCertDir"] = "/usr/share/ca-certificates"
  end
  # With addresses from the virtual network, pods need no routes.
  if any([get(o, "spec.template.spec.networkInterfaces.0.privateIPConfigs", 1) > 1 for o in objects]):
    manager["configureCloudRoutes"] = "false"
  end
  values = {"infra": {"clusterName": core(objects, "Cluster")[0]["metadata"]["name"]}, "cloudControllerManager": manager}
  return "https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo", "cloud-provider-azure", "1.36.6", values
end

# The provider itself writes the Secret hcloud into the cluster.
def _hetzner(objects):
  values = {}
  if any([get(o, "spec.hcloudNetwork.enabled") for o in objects]):
    values["networking"] = {"enabled": True, "clusterCIDR": ",".join(pod_ranges(objects)[:1])}
  end
  if any([o["kind"].startswith("HetznerBareMetal") for o in objects]):
    values["robot"] = {"enabled": True}
  end
  return "https://charts.hetzner.cloud", "hcloud-cloud-controller-manager", {31: "1.29.2", 32: "1.30.1"}.get(minor(objects), "1.35.0"), values
end

# resources/openstack.yaml makes the Secret from the plan's.
def _openstack(objects):
  has_login = any([o["kind"] == "Secret" and "clouds.yaml" in get(o, "data", {}) for o in objects])
  if not has_login or not any([o["kind"] == "OpenStackCluster" and get(o, "spec.identityRef.cloudName") for o in objects]):
    return "the manifest has no clouds.yaml and no cloud's name to give it"
  end
  values = {"cluster": {"name": core(objects, "Cluster")[0]["metadata"]["name"]}, "secret": {"enabled": True, "create": False, "name": "cloud-config"}}
  return "https://kubernetes.github.io/cloud-provider-openstack", "openstack-cloud-controller-manager", "2.%d.0" % (minor(objects) or 34), values
end

_CHARTS = {"infrastructure-azure": _azure, "infrastructure-hetzner": _hetzner, "infrastructure-openstack": _openstack}
_OTHERS = {
  "infrastructure-aws": "the plans that need one have their own", "infrastructure-vsphere": "the plans have their own",
  "infrastructure-docker": "the machines need none",
}

def add_controller(objects, values):
  provider = values.LCM_PROVIDER_NAME
  chart = obstacle(objects) or (_CHARTS[provider](objects) if provider in _CHARTS else _OTHERS.get(provider, "lcm knows no upstream chart for " + provider))
  if type(chart) == "string":
    refuse(objects, ["ENABLE_CLOUD_CONTROLLER"], None, chart)
  else:
    add_chart(objects, "cloud-controller", chart[0], chart[1], values.CLOUD_CONTROLLER_CHART_VERSION or chart[2], "kube-system", chart[3])
  end
end
