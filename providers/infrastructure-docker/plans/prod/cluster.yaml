#@ load("@ytt:template", "template")
#@ load("lib/cluster.lib.yaml", "cluster", "health_check")

--- #@ template.replace(cluster())
--- #@ template.replace(health_check("-control-plane", "Exists"))
--- #@ template.replace(health_check("-workers", "DoesNotExist"))
