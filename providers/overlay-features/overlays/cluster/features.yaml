#@ load("@lcm:manifest", "manifest")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")
#@ load("lib/health.star", "check_health")
#@ load("lib/node.star", "configure_nodes")
#@ load("lib/resources.star", "deliver")
#@ load("lib/workers.star", "autoscale", "spread")

#! A feature looks at several objects at once, so all of them are read, changed, and put back.
#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ for feature in [configure_nodes, spread, autoscale, check_health, deliver]:
#@   feature(objects, data.values)
#@ end
#@ manifest.replace(objects)
