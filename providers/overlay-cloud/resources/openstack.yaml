#! OpenStack's controller manager gets the plan's own clouds.yaml. Its chart mounts the whole Secret at /etc/config.
#@ load("@ytt:base64", "base64")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")

#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ has_chart = any([o["spec"]["chartName"] == "openstack-cloud-controller-manager" for o in objects if o["kind"] == "HelmChartProxy"])
#@ if data.values.ENABLE_CLOUD_CONTROLLER and has_chart:
#@   given = [o["data"] for o in objects if o["kind"] == "Secret" and "clouds.yaml" in o.get("data", {})][0]
#@   cloud = [o["spec"]["identityRef"]["cloudName"] for o in objects if o["kind"] == "OpenStackCluster"][0]
#@   has_ca = base64.decode(given.get("cacert") or "").strip() != ""
#@   config = "[Global]\nuse-clouds=true\nclouds-file=/etc/config/clouds.yaml\ncloud=" + json.encode(cloud) + "\n"
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-config, namespace: kube-system}
data:
  clouds.yaml: #@ given["clouds.yaml"]
  #@ if/end has_ca:
  cacert: #@ given["cacert"]
  cloud.conf: #@ base64.encode(config + ("ca-file=/etc/config/cacert\n" if has_ca else ""))
#@ end
