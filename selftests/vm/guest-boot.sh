#!/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# The initramfs's init: assembles the guest's file systems, then hands over to guest-init.sh.
# If a step fails, init exits, and the panic fails the run.
set -eu

/busybox mkdir -p /bin /lower /upper /new
/busybox --install -s /bin
export PATH=/bin

share() {
	mkdir -p "$2"
	mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 "$1" "$2"
}

# Usage: attach TYPE PATH [OPTIONS]
attach() {
	mkdir -p "/new$2"
	mount -t "$1" -o "${3:-rw}" "$1" "/new$2"
}

for module in /modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

share root /lower
# The overlay takes the topmost layer first.
lower=/lower
for layer in $(seq "$(cat /job/layers)"); do
	share "layer$layer" "/layer$layer"
	lower=/layer$layer:$lower
done
mount -t tmpfs -o mode=755 tmpfs /upper
mkdir /upper/files /upper/work
attach overlay / "lowerdir=$lower,upperdir=/upper/files,workdir=/upper/work"
attach proc /proc
attach sysfs /sys
attach debugfs /sys/kernel/debug
attach tracefs /sys/kernel/tracing
attach cgroup2 /sys/fs/cgroup
attach devtmpfs /dev
attach devpts /dev/pts gid=5,mode=620,ptmxmode=666
attach tmpfs /dev/shm mode=1777
attach tmpfs /tmp mode=1777,size=75%

# After /tmp, where either may lie.
checkout=$(cat /job/checkout)
share checkout "/new$checkout"
share build "/new$(cat /job/build)"

mkdir -p /new/usr/lib/firmware/xe
cp /guc.bin /new/usr/lib/firmware/xe/lnl_guc_70.bin
[ ! -d /lib/modules ] || cp -R /lib/modules /new/usr/lib
attach tmpfs /run mode=755
cp -R /job /new/run/job
exec switch_root /new /bin/bash "$checkout/selftests/vm/guest-init.sh"
