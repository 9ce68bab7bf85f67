#!/bin/sh
# Gives the time servers in the arguments to chrony or to systemd-timesyncd. A repeated run changes nothing.
set -eu
for config in /etc/chrony/chrony.conf /etc/chrony.conf; do
  [ -f "$config" ] || continue
  for server; do
    grep -qxF "server $server iburst" "$config" || printf '\nserver %s iburst\n' "$server" >>"$config"
  done
  systemctl restart chronyd || systemctl restart chrony
  exit
done
mkdir -p /etc/systemd/timesyncd.conf.d
printf '[Time]\nNTP=%s\n' "$*" >/etc/systemd/timesyncd.conf.d/lcm.conf
systemctl restart systemd-timesyncd
