# Values with which `lcm bom check` runs the features on each provider's plans.
NODE_HTTPS_PROXY: http://proxy.example:3128
REGISTRY_MIRROR: mirror.example
ENABLE_AUDIT_LOGGING: true
ENABLE_MHC: true
