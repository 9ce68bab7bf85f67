#!/usr/bin/env bash
# Runs a command in a network of its own that has only loopback. Nothing in it can reach another host, or be reached.
set -euo pipefail
exec unshare --map-root-user --net -- sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' sh "$@"
