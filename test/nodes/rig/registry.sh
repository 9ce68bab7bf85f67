#!/usr/bin/env bash
# Runs in a sandbox. Starts a registry with plain HTTP and every stand-in image, unless it runs already, and prints its address.
set -euo pipefail
# shellcheck source=settings.sh
. "$(dirname "$0")/settings.sh"
[ -n "${NODES_STATE:-}" ] || die "this runs only in a sandbox; use \`sandbox.sh registry DIR\`"

# The sandbox gives itself this address, which is reserved for documentation. Nodes reach it through their gateway.
address=192.0.2.1:5000
folder=$NODES_STATE/registry

if [ ! -e "$folder/filled" ]; then
  mkdir -p "$folder"
  ip address replace "${address%:*}/32" dev lo
  printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: "%s"}}\nhttp: {addr: "%s"}\n' "$folder" "$address" >"$folder/config.yaml"
  setsid --fork docker-registry serve "$folder/config.yaml" >>"$folder/log" 2>&1 </dev/null
  timeout 30 bash -c "until : </dev/tcp/${address/://}; do sleep 0.1; done" 2>/dev/null || die "no registry started; see $folder/log"
  images -push "$address" kubernetes management engine
  touch "$folder/filled"
fi
echo "$address"
