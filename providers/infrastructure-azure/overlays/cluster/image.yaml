#! Gives the Linux machines an image. Those with Windows keep theirs.
#@ load("@lcm:manifest", "manifest")
#@ load("@lcm:objects.star", "get", "refuse")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")

#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ fields = {"AzureMachineTemplate": "spec.template.spec", "AzureMachinePool": "spec.template"}
#@ machines = [get(o, fields[o["kind"]], {}) for o in objects if o["kind"] in fields]
#@ for machine in [m for m in machines if get(m, "osDisk.osType") != "Windows"]:
#@   machine["image"] = {"id": data.values.AZURE_IMAGE_ID}
#@ end
#@ if not machines:
#@   refuse(objects, ["AZURE_IMAGE_ID"], None, "the manifest has no templates of machines: they are in a separate ClusterClass, or AKS chooses its own image")
#@ end
#@ manifest.replace(objects)
