#@ load("@lcm:manifest", "manifest")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")
#@ load("lib/calico.star", "add_calico")
#@ load("lib/controller.star", "add_controller")

#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ if data.values.ENABLE_CALICO:
#@   add_calico(objects, data.values)
#@ end
#@ if data.values.ENABLE_CLOUD_CONTROLLER:
#@   add_controller(objects, data.values)
#@ end
#@ manifest.replace(objects)
