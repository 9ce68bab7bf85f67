#!/bin/sh
# Points containerd's registry settings at the folder with the hosts files. A repeated run changes nothing.
# systemd runs this before each start of containerd and in its environment, so it follows whatever wrote the config.
set -eu
hosts=/etc/containerd/certs.d
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The service may name a config of its own, also through a variable.
start=$(systemctl show --property ExecStart containerd)
config=$(printf '%s\n' "$start" | awk '{
  while (match($0, /[$][{]?[A-Za-z_][A-Za-z0-9_]*[}]?/)) {
    name = substr($0, RSTART, RLENGTH)
    gsub(/[{}$]/, "", name)
    expanded = expanded substr($0, 1, RSTART - 1) ENVIRON[name]
    $0 = substr($0, RSTART + RLENGTH)
  }
  $0 = expanded $0
  if (sub(/.* --?(config|c)[ =]+\//, "/")) print $1
}')
[ -n "$config" ] || config=/etc/containerd/config.toml

# On a read-only system, as on Flatcar, a copy covers the config until the next boot.
if [ -e "$config" ] && [ ! -w "$config" ]; then
  copy=$(mktemp /run/containerd-config.XXXXXX)
  cp -p "$config" "$copy"
  mount --bind "$copy" "$config"
fi
[ -s "$config" ] || echo 'version = 2' >"$config"

case $(sed -n 's/^[[:space:]]*version[[:space:]]*=[[:space:]]*\([0-9]*\).*/\1/p' "$config" | head -n 1) in
'' | 1) plugin=cri ;;
2) plugin=io.containerd.grpc.v1.cri ;;
*) plugin=io.containerd.cri.v1.images ;;
esac

# The image's own folder stays. Of a list only the first does, since pulls ignore a list.
awk -v plugin="$plugin" -v hosts="$hosts" -v own="$work/own" '
  function finish() {
    if (table == wanted && !found) { print "config_path = \"" hosts "\""; found = 1 }
  }
  BEGIN { wanted = "plugins." plugin ".registry" }
  /^[ \t]*\[+[A-Za-z"\047][^=,]*\][ \t\r]*(#.*)?$/ {
    finish()
    table = $0
    sub(/#.*/, "", table)
    gsub(/[][ \t\r"\047]/, "", table)
    # containerd refuses these older settings beside config_path.
    conflicts = index(table, wanted ".mirrors.") == 1 || (index(table, wanted ".configs.") == 1 && table ~ /\.tls$/)
    if (conflicts) print "containerd: the hosts files take the place of " table >"/dev/stderr"
  }
  conflicts { print "# " $0; next }
  table == wanted && /^[ \t]*config_path[ \t]*=/ {
    path = $0
    sub(/^[^=]*=[ \t]*["\047]/, "", path)
    sub(/[:"\047].*/, "", path)
    print "config_path = \"" (path == "" ? hosts : path) "\""
    if (path != "" && path != hosts) print path >own
    found = 1
    next
  }
  { print }
  END {
    finish()
    if (!found) print "\n[plugins.\"" plugin "\".registry]\nconfig_path = \"" hosts "\""
  }
' "$config" >"$work/new"
[ "$(cat "$work/new")" = "$(cat "$config")" ] || cat "$work/new" >"$config"

if [ -s "$work/own" ]; then
  own=$(cat "$work/own")
  mkdir -p "$own/_default"
  [ "$own/_default" -ef "$hosts/_default" ] || cp -p "$hosts/_default/"* "$own/_default/"
fi
