#!/usr/bin/env bash
# Imports the archive of images on standard input into a node image's containerd, as kind's own build does.
set -euo pipefail
containerd >/dev/null 2>&1 </dev/null &
timeout 60 sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'
ctr --namespace k8s.io images import --no-unpack -
kill $!
wait
