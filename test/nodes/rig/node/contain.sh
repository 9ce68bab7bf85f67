#!/usr/bin/env bash
# Runs first in each node. A privileged container has a writable /proc/sys, of which only net/ is its own.
set -euo pipefail
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

# The kubelet writes these settings unless it reads the values that it wants, so plain files hold those.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  name=${setting%=*}
  echo "${setting#*=}" >"/kind/sysctl-${name##*/}"
  mount --bind "/kind/sysctl-${name##*/}" "/proc/sys/$name"
done

# The kubelet must be able to open the kernel's log.
ln -sf /dev/null /dev/kmsg
echo 1 >/proc/sys/net/ipv4/ip_forward
