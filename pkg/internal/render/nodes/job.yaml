#@ load("@lcm:manifest", "manifest")
#@ load("@lcm:nodes.star", "configure", "offer")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")

#@ job = json.decode(data.values.job)
#@ objects, group = job["objects"], job["group"]
#@ if group == None:
#@   configure(objects, job["settings"])
#@ else:
#@   offer(objects, job["settings"], replicas=job["replicas"], fields=job["fields"], **{role: objects[int(i)] for role, i in group.items()})
#@ end
#@ manifest.replace(objects)
