#!/usr/bin/env bash
# Installs the real servers and peers of the end-to-end tests, and the linter, into a folder.
# It needs Go, micromamba, and apt-get unless its Debian packages are installed already.
set -euo pipefail
tools=${1:?usage: install-tools.sh DIR}
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$tools/bin"

if ! PATH=$PATH:/usr/sbin:/sbin hash docker-registry ip containerd systemd-analyze 2>/dev/null; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -q
  $sudo apt-get install -qy --no-install-recommends docker-registry iproute2 containerd systemd
fi

packages="kubernetes-server=1.34 kubernetes-client=1.34 etcd cosign=3 oras golangci-lint=2"
if [ "$(cat "$tools/conda.done" 2>/dev/null)" != "$packages" ]; then
  command -v micromamba >/dev/null || { echo "install micromamba first; it fetches: $packages" >&2; exit 1; }
  # shellcheck disable=SC2086
  micromamba create -qy -p "$tools/conda" -c conda-forge $packages
  echo "$packages" >"$tools/conda.done"
fi

# A second minor version, for comparing the boot checks with the real programs.
if [ ! -x "$tools/older/bin/kubeadm" ]; then
  micromamba create -qy -p "$tools/older" -c conda-forge kubernetes-server=1.30
fi

# For the Secrets of a folder for Git.
if [ ! -x "$tools/sops/bin/sops" ]; then
  micromamba create -qy -p "$tools/sops" -c conda-forge 'go-sops>=3.10,<4' age
fi
ln -sf ../sops/bin/sops ../sops/bin/age-keygen "$tools/bin/"

# For charts as add-ons.
if [ ! -x "$tools/helm/bin/helm" ]; then
  micromamba create -qy -p "$tools/helm" -c conda-forge kubernetes-helm
fi
ln -sf ../helm/bin/helm "$tools/bin/"

# For the vendor's pipeline in the recipes.
if [ ! -x "$tools/actionlint/bin/actionlint" ]; then
  micromamba create -qy -p "$tools/actionlint" -c conda-forge actionlint
fi
ln -sf ../actionlint/bin/actionlint "$tools/bin/"

# The peers, Cluster API's controllers, Flux and the stacks' parsers are in modules of their own, so that they add nothing to lcm's dependencies.
go -C "$root/test/peers" build -o "$tools/bin/" tool
go -C "$root/test/controllers" build -o "$tools/bin/" ./...
go -C "$root/test/stacks" build -o "$tools/bin/" ./...
