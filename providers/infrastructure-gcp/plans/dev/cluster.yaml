#@ load("@ytt:template", "template")
#@ load("lib/cluster.lib.yaml", "cluster")

--- #@ template.replace(cluster())
