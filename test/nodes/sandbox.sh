#!/usr/bin/env bash
# Manages sandboxes: private Docker engines with a node image, in which kind and Cluster API boot real nodes.
set -euo pipefail
# shellcheck source=rig/settings.sh
. "$(dirname "$0")/rig/settings.sh"

usage() {
  cat >&2 <<'END'
usage: sandbox.sh up DIR               starts a sandbox with its state in DIR, a new or empty folder
       sandbox.sh run DIR COMMAND...   runs a command in it
       sandbox.sh registry DIR         starts a registry in it that holds the pods' images
       sandbox.sh down DIR             ends it, and removes DIR
       sandbox.sh test COMMAND...      runs tests in a sandbox of their own; this is for `go test -exec`
END
  exit 2
}

node_image=lcm.test/node:$kubernetes
# This one holds Kubernetes and the CNI, so its nodes must pull Cluster API and cert-manager.
bare_node_image=lcm.test/bare-node:$kubernetes

# The tests in test/e2e look for the corpus in the same order.
corpus=${LCM_CORPUS:-$root/.corpus}
[ -n "${LCM_CORPUS:-}" ] || [ -e "$corpus" ] || corpus=$root/../shared/corpus
corpus=$(realpath -m "$corpus")

# Prints what keeps this machine from running a sandbox, if anything.
obstacle() {
  if [ "$(id -u)" != 0 ]; then
    echo "real nodes need root"
  elif [ ! -e "$corpus/expected.tsv" ]; then
    echo "the corpus of provider releases is missing; run \`make corpus\`, or set LCM_CORPUS"
  elif ! grep -qs '^VERSION_CODENAME=bookworm$' /etc/os-release || [ "$(uname -m)" != x86_64 ]; then
    echo "real nodes need Debian 12 on amd64"
  elif ! grep -q '^[0-9]*:memory:' /proc/self/cgroup; then
    echo "real nodes need cgroup v1"
  fi
}

# Prints the ID of the sandbox's outermost process. An ID can be used again, so the process must also name the state.
outer_process() {
  local pid
  pid=$(cat "$state/pid" 2>/dev/null) && grep -qsxzF "$state" "/proc/$pid/cmdline" && echo "$pid"
}

# Runs a command in the sandbox. Of the caller's environment it gets only PATH, TERM and CI.
inside() {
  local outer first
  outer=$(outer_process) && [ -e "$state/contained" ] || die "no sandbox runs in $state"
  first=$(cat "/proc/$outer/task/$outer/children")
  nsenter --target "${first% }" --net --mount --pid --ipc --uts env --ignore-environment --chdir "$PWD" \
    PATH="$root/bin:$ingredients/bin:$tools/bin:/usr/sbin:/usr/bin:$PATH" TERM="${TERM:-dumb}" CI="${CI:-}" HOME="$state/home" \
    TOOLS="$tools" GOPROXY=off CLUSTERCTL_DISABLE_VERSIONCHECK=true LCM_BOM="$state/bom.yaml" \
    NODES_STATE="$state" NODES_IMAGE="$node_image" NODES_BARE_IMAGE="$bare_node_image" NODES_CNI="$scripts/node/cni.yaml" "$@"
}

# Usage: start_engine [WRAPPER...]
start_engine() {
  setsid "$@" "$scripts/engine.sh" outside "$state" "$ingredients" >"$state/engine.log" 2>&1 </dev/null &
  local engine=$! deadline=$((SECONDS + 60))
  disown
  until [ -e "$state/contained" ] && inside docker info >/dev/null 2>&1; do
    [ -e "/proc/$engine" ] && ((SECONDS < deadline)) || die "the engine did not start:"$'\n'"$(tail -n 20 "$state/engine.log")"
    sleep 0.2
  done
}

# Usage: derive FROM TO COMMAND...
# Makes a node image from what a command leaves in a container.
derive() {
  inside docker run --interactive --name derive --network none --volume "$scripts/node:/source:ro" \
    --volume "$ingredients:/ingredients:ro" --volume "$(realpath "$ingredients/kind-files"):/kind-files:ro" \
    --entrypoint "" "$1" "${@:3}"
  inside docker commit --change 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' --change 'CMD []' derive "$2"
  inside docker rm derive
}

load_images() {
  images engine | inside docker load --quiet
  tar -C "$ingredients/rootfs" -c . | inside docker import --change 'ENV container=docker' --change 'STOPSIGNAL SIGRTMIN+3' \
    --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - lcm.test/debian
  images kubernetes | derive lcm.test/debian "$bare_node_image" sh -c "/source/install.sh $kubernetes && /source/preload.sh"
  images management | derive "$bare_node_image" "$node_image" /source/preload.sh
  # The docker provider's own ClusterClass asks for this name.
  inside docker tag "$node_image" "kindest/node:$kubernetes"
}

# Usage: bom_entry FOLDER NAME
bom_entry() {
  local version
  version=$(default_version "$2")
  [ -d "$corpus/$1/$2/$version" ] || die "the corpus lacks $1/$2/$version"
  echo "    - {name: $2, version: $version, source: 'builtin://$2', base: {source: '$corpus/$1/$2/$version'}}"
}

# Usage: release_file FOLDER NAME WORD
release_file() { echo "$corpus/$1/$2/$(default_version "$2")"/*"$3"*.yaml; }

write_inputs() {
  cat >"$state/clusterctl.yaml" <<END
cert-manager: {url: '$(release_file prerequisites cert-manager cert-manager)', version: $(default_version cert-manager)}
providers:
  - {name: cluster-api, type: CoreProvider, url: '$(release_file providers cluster-api components)'}
  - {name: kubeadm, type: BootstrapProvider, url: '$(release_file providers bootstrap-kubeadm components)'}
  - {name: kubeadm, type: ControlPlaneProvider, url: '$(release_file providers control-plane-kubeadm components)'}
  - {name: docker, type: InfrastructureProvider, url: '$(release_file providers infrastructure-docker components)'}
END
  {
    printf 'apiVersion: lcm/v1\nkind: BOM\nmetadata: {name: nodes}\nspec:\n  providers:\n'
    bom_entry prerequisites cert-manager
    for name in cluster-api bootstrap-kubeadm control-plane-kubeadm infrastructure-docker; do bom_entry providers "$name"; done
    echo "    - {name: overlay-features, version: $(default_version overlay-features), source: 'builtin://overlay-features'}"
  } >"$state/bom.yaml"
  # The docker provider pins its default node images by digest, so it has to be told of a local one.
  printf 'KUBERNETES_VERSION: %s\nDOCKER_NODE_IMAGE: %s\n' "$kubernetes" "$node_image" >"$state/values.yaml"
  cat >"$state/kind.yaml" <<END
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    image: $node_image
    extraMounts: [{hostPath: /var/run/docker.sock, containerPath: /var/run/docker.sock}]
END
}

# Usage: up [WRAPPER...]
# From here on the script takes the sandbox down when it exits, however it does.
up() {
  [ -z "$(obstacle)" ] || die "$(obstacle)"
  [ -z "$(ls -A "$state" 2>/dev/null)" ] || die "$state is not empty; if it holds a sandbox, take that down first"
  mkdir -p "$state/home"
  touch "$state/lcm-sandbox"
  trap down EXIT
  # A second signal must not cut the teardown short.
  trap 'trap "" HUP INT TERM; exit 1' HUP INT TERM
  write_inputs
  "$scripts/prepare.sh"
  start_engine "$@"
  load_images >/dev/null
}

down() {
  local outer cgroup deadline=$((SECONDS + 60))
  [ -e "$state" ] || return 0
  [ -e "$state/lcm-sandbox" ] || die "$state holds no sandbox"
  if outer=$(outer_process); then kill -KILL "$outer"; fi
  # A cgroup can be removed only once its last process has gone, so this also waits for them.
  touch "$state/cgroups"
  while read -r cgroup; do
    while [[ $cgroup == /sys/fs/cgroup/*/lcm-nodes-* && -d $cgroup ]]; do
      ((SECONDS < deadline)) || die "processes remain in $cgroup"
      find "$cgroup" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.2
    done
  done <"$state/cgroups"
  rm -rf --one-file-system "$state"
}

# Where no sandbox can run, the tests get the reason, so that they can skip or fail with it.
run_tests() {
  NODES_OBSTACLE=$(obstacle)
  [ -z "$NODES_OBSTACLE" ] || exec env NODES_OBSTACLE="$NODES_OBSTACLE" "$@"
  state=$(mktemp -d -t lcm-nodes.XXXXXX)
  # The engine dies with this script, even if a signal leaves no time for the teardown.
  up setpriv --pdeathsig KILL
  mkdir "$state/tmp"
  inside TMPDIR="$state/tmp" "$@"
}

(($# >= 2)) || usage
[ "$1" = test ] || state=$(realpath -m "$2")
case $1 in
up) up; trap - EXIT ;;
run) (($# >= 3)) || usage; inside "${@:3}" ;;
registry) inside "$scripts/registry.sh" ;;
down) down ;;
test) run_tests "${@:2}" ;;
*) usage ;;
esac
