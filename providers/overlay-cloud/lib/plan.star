# What both add-ons need to know of a plan.
load("@lcm:objects.star", "core", "ensure", "get")
load("@ytt:regexp", "regexp")
load("@ytt:yaml", "yaml")

def obstacle(objects):
  if not core(objects, "Cluster"):
    return "the manifest has no Cluster"
  elif not [o for o in objects if o["kind"].startswith("KubeadmControlPlane")]:
    return "it is for kubeadm; other stacks and managed clusters bring their own"
  end
  return None
end

def pod_ranges(objects):
  return get(core(objects, "Cluster")[0], "spec.clusterNetwork.pods.cidrBlocks", [])
end

# minor returns 34 for v1.34.1, or None.
def minor(objects):
  versions = [get(o, "spec.topology.version") or get(o, "spec.version", "") for o in objects if o["kind"] in ["Cluster", "KubeadmControlPlane"]]
  known = [int(version.split(".")[1]) for version in versions if regexp.match(r"^v?1\.\d+\.", version)]
  return known[0] if known else None
end

# add_chart adds a HelmChartProxy for this cluster alone. Its values are a Go template, so two braces must stay text.
def add_chart(objects, name, repository, chart, version, namespace, values):
  cluster = core(objects, "Cluster")[0]
  own = {"lcm.cluster.x-k8s.io/resources": cluster["metadata"]["name"]}
  ensure(cluster, "metadata.labels", {}).update(own)
  objects.append({
    "apiVersion": "addons.cluster.x-k8s.io/v1alpha1", "kind": "HelmChartProxy", "metadata": {"name": cluster["metadata"]["name"] + "-" + name},
    "spec": {
      "clusterSelector": {"matchLabels": own}, "repoURL": repository, "chartName": chart, "version": version,
      "releaseName": name, "namespace": namespace, "valuesTemplate": yaml.encode(values).replace("{{", '{{ "{{" }}'),
    },
  })
end
