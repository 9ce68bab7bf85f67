#!/bin/sh
# Keeps the kubelet's requests to the API server away from the proxy. Only the node knows an endpoint that the cloud
# assigned, and its own addresses. A repeated run changes nothing.
set -eu
units=/etc/systemd/system/kubelet.service.d

# values prints the values of some keys in kubeadm's config, wherever cloud-init or Ignition put it, and in more files.
values() {
  keys=$1
  shift
  for file in /run/kubeadm/kubeadm.yaml /run/kubeadm/kubeadm-join-config.yaml /etc/kubeadm.yml "$@"; do
    [ ! -f "$file" ] || sed -n -E "s/^[[:space:]]*($keys):[[:space:]]*//p" "$file"
  done | tr -d "\"'\r"
}

hosts=$(
  values 'controlPlaneEndpoint|apiServerEndpoint|server' "$(values kubeConfigPath)" |
    sed -E 's,^https?://,,; s,/.*,,; s/^\[(.*)\].*/\1/; s/^([^:]*):[0-9]+$/\1/'
  ip -o address show scope global | awk '{ sub("/.*", "", $4); print $4 }'
)
known=$(sed -n 's/^Environment="NO_PROXY=\([^"]*\)"$/\1/p' "$units/http-proxy.conf" | tail -n 1)
# A template's own file of that name may have another form, and its exceptions must not be lost.
[ -n "$known" ] || exit 0
# A placeholder that a later command fills is no host.
more=$(echo "$hosts" | awk '/^[A-Za-z0-9_.:-]+$/ && !seen[$0]++ { printf ",%s", $0 }')

# systemd reads this after http-proxy.conf.
printf '[Service]\nEnvironment="NO_PROXY=%s%s"\n' "$known" "$more" >"$units/no-proxy.conf"
