#@ load("@ytt:template", "template")
#@ load("lib/cluster.lib.yaml", "cluster")
#@ load("lib/objects.lib.yaml", "health_checks")

--- #@ template.replace(cluster())
--- #@ template.replace(health_checks())
