#!/bin/sh
# Points containerd's registry settings at the folder with the hosts files. A repeated run changes nothing.
set -eu
config=/etc/containerd/config.toml
hosts=/etc/containerd/certs.d
[ -s "$config" ] || echo 'version = 2' >"$config"

case $(sed -n 's/^[[:space:]]*version[[:space:]]*=[[:space:]]*\([0-9]*\).*/\1/p' "$config" | head -n 1) in
'' | 1) plugin=cri ;;
2) plugin=io.containerd.grpc.v1.cri ;;
*) plugin=io.containerd.cri.v1.images ;;
esac

# The image's own folder stays. Of a list only the first does, since pulls ignore a list.
awk -v plugin="$plugin" -v hosts="$hosts" '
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
    if (path != "" && path != hosts) print path >(FILENAME ".own")
    found = 1
    next
  }
  { print }
  END {
    finish()
    if (!found) print "\n[plugins.\"" plugin "\".registry]\nconfig_path = \"" hosts "\""
  }
' "$config" >"$config.new"
cat "$config.new" >"$config"

if [ -s "$config.own" ]; then
  own=$(cat "$config.own")
  mkdir -p "$own/_default"
  [ "$own/_default" -ef "$hosts/_default" ] || cp -p "$hosts/_default/"* "$own/_default/"
fi
rm -f "$config.new" "$config.own"
