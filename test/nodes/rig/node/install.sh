#!/usr/bin/env bash
# Usage: install.sh KUBERNETES_VERSION
# Runs in a container of plain Debian, and makes it a node as kind's own base image does.
set -euo pipefail
[ -d /kind-files ] || { echo "install.sh: this runs only in a container of sandbox.sh" >&2; exit 1; }

cp -r --no-preserve=mode /kind-files/. /
chmod 755 /usr/local/bin/* /kind/bin/*
cp /ingredients/debian13/usr/bin/{containerd,containerd-shim-runc-v2,ctr} /source/crictl /usr/local/bin/
cp /ingredients/kubernetes/bin/{kubeadm,kubelet,kubectl} /usr/bin/
mkdir -p /opt/cni /etc/cni/net.d /etc/kubernetes/manifests /kind/manifests
printf %s "$1" >/kind/version
cp /source/cni.yaml /kind/manifests/default-cni.yaml
cp /source/storage.yaml /kind/manifests/default-storage.yaml
# Debian keeps the CNI plugins in /usr/lib/cni, and its containerd looks there.
ln -s /usr/lib/cni /opt/cni/bin

# A node starts only containerd and the kubelet, and no unit that would touch the machine's kernel, clock or devices.
rm -f /etc/sysctl.d/* /etc/systemd/system/*.wants/* /lib/systemd/system/{multi-user,local-fs,basic}.target.wants/* \
  /lib/systemd/system/sockets.target.wants/*{udev,initctl}* /lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service
systemctl --quiet enable kubelet containerd
for unit in systemd-{binfmt,sysctl,udevd,udev-trigger,modules-load,timesyncd,random-seed,pstore,remount-fs}.service \
  systemd-journald-audit.socket {getty,getty-static,console-getty}.service getty.target proc-sys-fs-binfmt_misc.{automount,mount} \
  sys-kernel-{debug,tracing,config}.mount sys-fs-fuse-connections.mount dev-hugepages.mount; do
  ln -sf /dev/null "/etc/systemd/system/$unit"
done
printf 'ReadKMsg=no\nAudit=\n' >>/etc/systemd/journald.conf

# Root may lack CAP_SYS_RESOURCE, so containerd asks for no lower OOM score and no higher limit.
sed -i '/base_runtime_spec/d; s/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' /etc/containerd/config.toml
sed -i '/^Limit/d; /^OOMScoreAdjust/d; /modprobe/d' /etc/systemd/system/containerd.service

# The containment comes before the first step of kind's entrypoint. An image without it must not be made.
cp /source/contain.sh /kind/
sed -i 's#^validate_userns$#/kind/contain.sh\n&#' /usr/local/bin/entrypoint
grep -qx /kind/contain.sh /usr/local/bin/entrypoint || { echo "install.sh: kind's entrypoint has changed" >&2; exit 1; }
