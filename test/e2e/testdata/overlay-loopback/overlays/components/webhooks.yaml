#! No pod runs in the tests. The webhooks of core, kubeadm and the Dev kinds go to the test's own server, and
#! those of other providers are removed.
#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@ def ours(object):
#@   name = object["metadata"]["name"]
#@   return any([name.startswith(start) for start in ["capi-", "capd-", "devcluster", "devmachines", "devmachinetemplates"]]) or ".infrastructure." not in name and name.endswith(".cluster.x-k8s.io")
#@ end
#@ def is_hook(object):
#@   return object["kind"].endswith("WebhookConfiguration")
#@ end
#@ def converts(object):
#@   return object["kind"] == "CustomResourceDefinition" and "conversion" in object["spec"] and "webhook" in object["spec"]["conversion"]
#@ end
#@ def loopback(old, _):
#@   return {"url": "https://" + data.values.WEBHOOK_ADDRESS + old["service"]["path"], "caBundle": data.values.WEBHOOK_CA}
#@ end

#@overlay/match by=lambda i, left, right: is_hook(left) and not ours(left), expects="0+"
#@overlay/remove
---

#@overlay/match by=lambda i, left, right: is_hook(left), expects="0+"
---
metadata:
  annotations:
    #@overlay/remove
    cert-manager.io/inject-ca-from:
webhooks:
  #@overlay/match by=overlay.all, expects="1+"
  -
    #@overlay/replace via=loopback
    clientConfig:

#@overlay/match by=lambda i, left, right: converts(left) and not ours(left), expects="0+"
---
spec:
  #@overlay/remove
  conversion:

#@overlay/match by=lambda i, left, right: converts(left), expects="0+"
---
metadata:
  annotations:
    #@overlay/remove
    cert-manager.io/inject-ca-from:
spec:
  conversion:
    webhook:
      #@overlay/replace via=loopback
      clientConfig:
