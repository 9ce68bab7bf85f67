#! Gives the machines an AMI. EKS has a variable of its own, since an image for kubeadm cannot join it.
#@ load("@lcm:manifest", "manifest")
#@ load("@lcm:objects.star", "ensure", "get", "refuse")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")

#@ objects = json.decode(data.read("/lcm-manifest.json"))
#@ fields = {"AWSMachineTemplate": "spec.template.spec", "AWSMachinePool": "spec.awsLaunchTemplate", "AWSManagedMachinePool": "spec.awsLaunchTemplate"}
#@ is_eks = any([o["kind"].startswith("AWSManagedControlPlane") for o in objects])
#@ variable, other = ["AWS_EKS_AMI_ID", "AWS_AMI_ID"] if is_eks else ["AWS_AMI_ID", "AWS_EKS_AMI_ID"]
#@ holders = [o for o in objects if o["kind"] in fields]
#@ if data.values[variable]:
#@   for holder in holders:
#@     if holder["kind"] == "AWSManagedMachinePool" and not get(holder, "spec.awsLaunchTemplate"):
#@       refuse(objects, [variable], holder, "without a launch template, EKS chooses the image")
#@     else:
#@       ensure(holder, fields[holder["kind"]], {})["ami"] = {"id": data.values[variable]}
#@     end
#@   end
#@   if not holders:
#@     refuse(objects, [variable], None, "the manifest has no templates of machines")
#@   end
#@ end
#@ if data.values[other]:
#@   refuse(objects, [other], None, "this plan takes " + variable)
#@ end
#@ manifest.replace(objects)
