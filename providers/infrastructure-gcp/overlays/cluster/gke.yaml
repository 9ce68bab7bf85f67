#! Makes the pools of upstream's GKE plans keep their size. Without scaling, the provider hands a pool to GKE's autoscaler with
#! at most one node. Without nodeLocations, it wants a multiple of three nodes, and else does not create the cluster.
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")
#@ load("@ytt:overlay", "overlay")

#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ regions = [o["spec"]["region"] for o in objects if o["kind"] == "GCPManagedCluster"]

#@ def count(pool):
#@   least = pool["metadata"].get("annotations", {}).get("cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size")
#@   return int(pool["spec"].get("replicas", least or 1))
#@ end

#@ def lacks(kind, field, name=None):
#@   def matches(i, left, right):
#@     if left["kind"] != kind or name and left["metadata"]["name"] != name:
#@       return False
#@     end
#@     return field not in (left["spec"]["template"] if kind.endswith("Template") else left)["spec"]
#@   end
#@   return matches
#@ end

#@overlay/match by=lacks("GCPManagedMachinePool", "scaling"), expects="0+"
---
spec:
  #@overlay/match missing_ok=True
  scaling: {enableAutoscaling: false}

#@overlay/match by=lacks("GCPManagedMachinePoolTemplate", "scaling"), expects="0+"
---
spec:
  template:
    spec:
      #@overlay/match missing_ok=True
      scaling: {enableAutoscaling: false}

#@ for pool in [o for o in objects if o["kind"] == "MachinePool" and regions and count(o) % 3]:
#@overlay/match by=lacks("GCPManagedMachinePool", "nodeLocations", pool["spec"]["template"]["spec"]["infrastructureRef"]["name"]), expects="0+"
---
spec:
  #! Every region has the zone b, and some have no a.
  #@overlay/match missing_ok=True
  nodeLocations: #@ [regions[0] + "-b"]
#@ end
