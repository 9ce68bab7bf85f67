#!/usr/bin/env bash
# Usage: engine.sh outside STATE INGREDIENTS
# Runs a private Docker engine until it is killed. Its containers are privileged, so everything here serves to keep them
# away from the machine: they get no route out, no device of the machine, and no kernel setting but their own network's.
set -euo pipefail
stage=$1 state=$2 ingredients=$3
export PATH=/usr/sbin:/usr/bin

# Moves into a new cgroup below the caller's in each hierarchy, and lists them for the teardown.
enter_cgroups() {
  local name=lcm-nodes-$$-$SRANDOM controllers path cgroup
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    cgroup=/sys/fs/cgroup/${controllers:-unified}${path%/}/$name
    echo "$cgroup" >>"$state/cgroups"
    mkdir "$cgroup"
    case $controllers in
    cpuset) for file in cpuset.cpus cpuset.mems; do cat "$cgroup/../$file" >"$cgroup/$file"; done ;;
    memory) echo $((10 << 30)) >"$cgroup/memory.limit_in_bytes" ;;
    esac
    echo $$ >"$cgroup/cgroup.procs"
  done <<<"$(cat /proc/self/cgroup)"
}

# Usage: overlay FOLDER [LOWER]
# Sends writes in a folder to the state, and shows the files of LOWER above the machine's.
overlay() {
  local changes=$state/overlays$1
  mkdir -p "$changes"/{upper,work}
  mount -t overlay -o "lowerdir=${2:+$2:}$1,upperdir=$changes/upper,workdir=$changes/work" overlay "$1"
}

private_files() {
  overlay /usr "$ingredients/debian13/usr:$ingredients/debian12/usr"
  overlay /etc
  overlay /opt
  # This also hides the socket of any engine that the machine has.
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/lib
  rm -rf /etc/resolv.conf /etc/docker /usr/sbin/modprobe
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
  # kind mounts this folder into each node.
  mkdir -p /usr/lib/modules
  # Small kernels have no nftables.
  for program in /usr/sbin/{iptables,ip6tables}{,-save,-restore}; do ln -sf xtables-legacy-multi "$program"; done
}

# A privileged container gets every device that the engine sees, so this /dev has no disk, console or kernel log.
small_dev() {
  local device name major minor
  mount -t tmpfs -o mode=755 tmpfs /dev
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "/dev/$name" c "$major" "$minor"
  done
  mkdir /dev/pts /dev/shm
  mount -t devpts -o newinstance,ptmxmode=0666 devpts /dev/pts
  mount -t tmpfs tmpfs /dev/shm
  ln -s pts/ptmx /dev/ptmx
  ln -s /proc/self/fd /dev/fd
  ln -s fd/0 /dev/stdin
  ln -s fd/1 /dev/stdout
  ln -s fd/2 /dev/stderr
}

# Mounted afresh, /sys shows only this network, and each hierarchy starts at the sandbox's cgroup.
private_sys() {
  local controllers folder
  umount --recursive --lazy /sys
  mount -t sysfs sysfs /sys
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    folder=${controllers#name=}
    folder=/sys/fs/cgroup/${folder:-unified}
    mkdir "$folder"
    case $controllers in
    "") mount -t cgroup2 cgroup2 "$folder" ;;
    name=*) mount -t cgroup -o "none,$controllers" cgroup "$folder" ;;
    *) mount -t cgroup -o "$controllers" cgroup "$folder" ;;
    esac
  done </proc/self/cgroup
}

# Only the settings of this network stay writable.
read_only_sysctls() {
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
}

case $stage in
outside)
  echo $$ >"$state/pid"
  enter_cgroups
  # When unshare dies, so does the first process of the PID namespace, and the kernel then ends all the others.
  exec env -i unshare --net --mount --cgroup --pid --ipc --uts --fork --kill-child --mount-proc --propagation private \
    "$0" inside "$state" "$ingredients"
  ;;
inside)
  [ $$ = 1 ] || { echo "engine.sh: this stage runs only as the first process of a sandbox" >&2; exit 1; }
  ip link set lo up
  private_files
  small_dev
  private_sys
  read_only_sysctls
  mount --make-rshared /
  touch "$state/contained"
  exec setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-syslog,-audit_control,-audit_read,-wake_alarm \
    tini-static -- dockerd --data-root "$state/docker" --storage-driver overlay2 --dns 127.0.0.1
  ;;
esac
