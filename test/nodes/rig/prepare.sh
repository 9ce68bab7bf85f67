#!/usr/bin/env bash
# Gathers the ingredients of a sandbox in $TOOLS/nodes, from Debian's packages, conda-forge and Go modules.
# It installs nothing on the machine, and skips what is there already.
set -euo pipefail
# shellcheck source=settings.sh
. "$(dirname "$0")/settings.sh"

# Debian 12 has containerd 1.6, and registry mirrors need 1.7. These programs of Debian 13 run on Debian 12 when unpacked.
newer_packages=(docker.io docker-cli containerd etcd-server)
engine_packages=(debootstrap iptables libip4tc2 libip6tc2 libnetfilter-conntrack3 libnfnetlink0 libnftnl11 libxtables12 runc tini)
node_packages=(systemd systemd-sysv systemd-timesyncd dbus conntrack iptables iproute2 ethtool util-linux mount kmod libseccomp2
  pigz ca-certificates curl jq procps runc containernetworking-plugins haproxy)

# Usage: once FOLDER ARGUMENT...
# Has make_FOLDER fill an empty folder, unless it has done so with the same arguments.
once() {
  local name=$1 folder=$ingredients/$1
  shift
  [ "$(cat "$folder.done" 2>/dev/null)" != "$*" ] || return 0
  echo "Preparing $folder" >&2
  rm -rf --one-file-system "$folder.done" "$folder"
  "make_$name" "$folder" "$@"
  echo "$*" >"$folder.done"
}

# Prints the mirror from which this machine gets Debian 12.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | grep -m 1 . ||
    die "apt has no source for Debian 12 (bookworm)"
}

# Usage: unpack FOLDER SUITE PACKAGE...
# apt works on lists of its own here, so the machine's stay as they are.
unpack() (
  folder=$1 suite=$2 apt=$1/apt
  shift 2
  mkdir -p "$apt"/{lists/partial,cache,none}
  cd "$apt"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
  options=(-qq -o Dir::Etc::sourcelist="$apt/sources.list" -o Dir::Etc::sourceparts="$apt/none" -o Dir::State::lists="$apt/lists"
    -o Dir::Cache="$apt/cache" -o Dir::State::status=/dev/null -o APT::Sandbox::User=root -o Acquire::Languages=none)
  apt-get "${options[@]}" update
  apt-get "${options[@]}" download "$@"
  for package in *.deb; do dpkg-deb -x "$package" "$folder"; done
  rm -rf "$apt"
)

make_debian12() { unpack "$1" bookworm "${@:2}"; }
make_debian13() { unpack "$1" trixie "${@:2}"; }

make_kubernetes() {
  command -v micromamba >/dev/null || die "install micromamba first; it fetches: ${*:2}"
  micromamba create -qy -p "$1" --override-channels -c conda-forge "${@:2}"
}

# The namespaces keep debootstrap's mounts and the packages' scripts away from the machine.
make_rootfs() {
  local debootstrap=$ingredients/debian12/usr packages="${*:2}"
  DEBOOTSTRAP_DIR=$debootstrap/share/debootstrap unshare --mount --pid --uts --fork "$debootstrap/sbin/debootstrap" \
    --variant=minbase --include="${packages// /,}" bookworm "$1" "$mirror" >"$1.log" || die "debootstrap failed; see $1.log"
  rm -rf "$1"/var/{cache/apt,lib/apt/lists}/* "$1"/usr/share/{doc,man,locale}
}

download() {
  once debian12 "${engine_packages[@]}"
  once rootfs "${node_packages[@]}"
  once debian13 "${newer_packages[@]}"
  once kubernetes "kubernetes-server=${kubernetes#v}" "kubernetes-client=${kubernetes#v}"
}

# Go itself skips a program that is up to date. It names each after its package, so the two kubeadm providers are built apart.
compile() (
  cd "$root/test/nodes/programs"
  build() { CGO_ENABLED=0 go build -buildvcs=false -ldflags='-s -w' -o "$ingredients/programs/$1" "${@:2}"; }
  build "" ./... sigs.k8s.io/kind sigs.k8s.io/cluster-api/core sigs.k8s.io/cluster-api/test/infrastructure/docker
  build bootstrap sigs.k8s.io/cluster-api/bootstrap/kubeadm
  build control-plane sigs.k8s.io/cluster-api/controlplane/kubeadm
  mkdir -p "$ingredients/bin"
  ln -sf ../programs/kind ../kubernetes/bin/kubectl "$ingredients/bin/"
  # The files of kind's own base image are in its module.
  ln -sfn "$(go list -m -f '{{.Dir}}' sigs.k8s.io/kind)/images/base/files" "$ingredients/kind-files"
)

[ "$(id -u)" = 0 ] || die "debootstrap needs root"
mirror=$(debian_mirror)
mkdir -p "$ingredients/programs"
# Sandboxes that start side by side prepare one after the other.
exec 9>"$ingredients/lock"
flock 9
download &
downloading=$!
trap wait EXIT
compile
wait "$downloading"
