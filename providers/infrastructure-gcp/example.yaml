KUBERNETES_VERSION: v1.34.0
GCP_PROJECT: example-project
GCP_REGION: europe-west4
IMAGE_ID: projects/example-project/global/images/ubuntu-2404-kube-v1-34-0
