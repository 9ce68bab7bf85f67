# shellcheck shell=bash disable=SC2034
# The folders and versions that the rig's scripts share. Source this file.
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$scripts/../../.." && pwd)
tools=$(realpath -m "${TOOLS:-$root/.tools}")
ingredients=$tools/nodes
export PATH=$PATH:/usr/sbin:/sbin

# The tags of etcd, CoreDNS and pause follow from this version, since kubeadm names them.
kubernetes=v1.34.3

# Prints the version of a provider in lcm's own BOM.
default_version() {
  sed -n "s/.*{name: $1, version: \([^,]*\),.*/\1/p" "$root/bom/builtin.yaml"
}

# Runs the program that makes the stand-in images.
images() {
  "$ingredients/programs/images" -ingredients "$ingredients" -kubernetes "$kubernetes" \
    -cluster-api "$(default_version cluster-api)" -cert-manager "$(default_version cert-manager)" "$@"
}

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}
