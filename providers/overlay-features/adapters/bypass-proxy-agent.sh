#!/bin/sh
# Keeps a node's requests to its servers away from the proxy. Only the node knows an endpoint that the cloud assigned, and
# its own subnets. The argument is the config of RKE2 or k3s. A repeated run changes nothing.
set -eu
variables=/etc/lcm/proxy.env

known=$(sed -n 's/^NO_PROXY="\(.*\)"$/\1/p' "$variables")
hosts=$(
  echo "$known" | tr , '\n'
  sed -n -E 's/^server:[[:space:]]*//p; /^tls-san:/,/^[^-[:space:]]/s/^[[:space:]]*-[[:space:]]*//p' "$1" | tr -d "\"'\r" |
    sed -E 's,^https?://,,; s,/.*,,; s/^\[(.*)\].*/\1/; s/^([^:]*):[0-9]+$/\1/'
  ip -o address show scope global | awk '{ print $4 }'
)
all=$(echo "$hosts" | awk '$0 && !seen[$0]++ { printf "%s%s", comma, $0; comma = "," }')
others=$(grep -v '^NO_PROXY=' "$variables")
printf '%s\nNO_PROXY="%s"\n' "$others" "$all" >"$variables"
