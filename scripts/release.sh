#!/usr/bin/env bash
# Builds a release into a folder: a binary for each OS/ARCH, their checksums, and in tanzu/ what
# `tanzu plugin install lcm --local-source` takes. The same commit gives the same bytes.
set -euo pipefail
usage="usage: release.sh VERSION DIR OS/ARCH..."
version=${1:?$usage}
dist=${2:?$usage}
shift 2
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || { echo "the version must be like v1.2.3, not $version" >&2; exit 2; }

mkdir -p "$dist/tanzu/global/lcm/$version"
dist=$(cd "$dist" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
binaries=()
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/} suffix=
  [ "$os" = windows ] && suffix=.exe
  binary=lcm_${version}_${os}_$arch$suffix
  echo "Building $binary" >&2
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C "$root" build -trimpath -o "$dist/$binary" \
    -ldflags "-s -w -X github.com/capi-lcm/lcm/pkg/internal/version.linked=$version" ./cmd/lcm
  cp "$dist/$binary" "$dist/tanzu/global/lcm/$version/tanzu-lcm-${os}_$arch$suffix"
  binaries+=("$binary")
done

cat >"$dist/tanzu/plugin_manifest.yaml" <<EOF
plugins:
  - name: lcm
    target: global
    description: Generate and run Cluster API clusters with any provider
    versions: [$version]
EOF
cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum "${binaries[@]}"; else shasum -a 256 "${binaries[@]}"; fi >checksums.txt
