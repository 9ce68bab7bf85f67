#! Turns Dev machines into quick ones in memory. The time that one takes to start stands in for its image,
#! and 10h gives a machine that never boots. So does a version that ends in .99, for which there is no image.
#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@ def machines(plane):
#@   return lambda i, left, right: left["kind"] == "DevMachineTemplate" and left["metadata"]["name"].endswith("control-plane") == plane
#@ end

#@ def backend(image):
inMemory:
  vm:
    provisioning:
      startupDuration: #@ "10h" if data.values.KUBERNETES_VERSION.endswith(".99") else image
#@ end

#@ for plane, image in [(True, data.values.PLANE_IMAGE), (False, data.values.WORKER_IMAGE)]:
#@overlay/match by=machines(plane), expects="0+"
---
spec:
  template:
    spec:
      #@overlay/replace
      backend: #@ backend(image)
#@ end

#@overlay/match by=overlay.subset({"kind": "DevCluster"}), expects="0+"
---
metadata:
  #! The provider panics on a DevCluster without annotations.
  #@overlay/match missing_ok=True
  annotations: {test: in-memory}
spec:
  #@overlay/replace
  backend: {inMemory: {}}
