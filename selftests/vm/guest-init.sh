#!/bin/bash
# SPDX-License-Identifier: MIT
# The guest's init: loads the driver, runs the job that run.sh left in /run/job, reports its status
# and stops the machine. What this script itself prints goes to the kernel log.
set -u

job=/run/job
O=$(<$job/build)
export O HOME=/root LANG=C.UTF-8 PATH=$O/bin:$O/selftests/vm:/usr/sbin:/usr/bin
mapfile -d '' command <$job/command

# Prints the device of the virtio port with the given name. The host names ports a moment late.
find_port() {
	local port

	for (( ; ; )); do
		for port in /sys/class/virtio-ports/*; do
			if [[ -e $port/name && $(<"$port/name") == "$1" ]]; then
				echo "/dev/${port##*/}"
				return
			fi
		done
		sleep 0.05
	done
}

prepare() {
	local driver options

	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	# The default from Linux 5.16 on, which leaves an unprivileged user room for a ring.
	ulimit -l 8192
	echo gputap-vm >/proc/sys/kernel/hostname
	busybox ip link set lo up
	# A test that drops its privileges must still reach a checkout that lies there.
	chmod 755 /root
	# Moving a program's pages makes xe bind them again. It gives that 1 s, which a guest on a busy
	# host can miss, and then kills the program's GPU work. So move none in the background.
	echo 0 >/proc/sys/vm/compaction_proactiveness
	echo $((24 * 3600 * 1000)) >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs
	# The model has no display, and no firmware but the GuC's, of which one file serves all.
	echo 'options xe probe_display=0 gsc_firmware_path= huc_firmware_path=' \
		'guc_firmware_path=xe/lnl_guc_70.bin' >/etc/modprobe.d/gpus.conf
	while read -r _ driver options; do
		[[ -z $options ]] || echo "options $driver $options"
	done <$job/gpus >>/etc/modprobe.d/gpus.conf
}

# The stand-in takes the place of the kernel's own i915, so `modprobe i915 OPTION...` loads it again.
load_standin() {
	[[ -L $job/i915.ko ]] || return 0
	echo "install i915 insmod $job/i915.ko \$CMDLINE_OPTS" >/etc/modprobe.d/i915.conf
	modprobe drm && insmod $job/i915.ko
}

# Usage: load_driver NAME GPUS
load_driver() {
	local bound

	modprobe "$1" || return
	shopt -s nullglob
	bound=("/sys/bus/pci/drivers/$1"/0000:*)
	shopt -u nullglob
	if ((${#bound[@]} != $2)); then
		echo "run.sh: $1 bound to ${#bound[@]} of $2 GPUs"
		return 1
	fi
}

# xe comes first, so that the GPUs get their nodes in order.
load_drivers() {
	local driver
	local -A gpus=([xe]=0 [i915]=0)

	[[ -e $job/driver ]] || return 0
	while read -r _ driver _; do
		[[ -z $driver ]] || gpus[$driver]=$((gpus[$driver] + 1))
	done <$job/gpus
	if ((gpus[xe] || !gpus[i915])); then
		load_driver xe "${gpus[xe]}" || return
	fi
	((!gpus[i915])) || load_driver i915 "${gpus[i915]}"
}

# Ends all that the command left behind, which would otherwise hold its output open.
end_processes_except() {
	local process

	for process in /proc/[0-9]*; do
		process=${process#/proc/}
		if [[ $process != 1 && $process != "$$" && $process != "$1" && -e /proc/$process/exe ]]; then
			kill -KILL "$process" 2>/dev/null
		fi
	done
}

# A port can be open only once, so the command gets a pipe, which it can reopen as /dev/stdout.
run_command() {
	local port relay status

	port=$(find_port output)
	mkfifo -m 666 $job/output
	cat $job/output >"$port" &
	relay=$!
	(load_drivers && load_standin && exec setsid --wait -- "${command[@]}") \
		</dev/null &>$job/output
	status=$?
	end_processes_except "$relay"
	wait "$relay"
	return "$status"
}

run_shell() {
	local term rows columns

	read -r term rows columns <$job/terminal
	load_drivers
	load_standin
	stty rows "$rows" columns "$columns"
	TERM=$term setsid --wait --ctty bash -i
}

# systemd takes over, and runs this script again as a service.
boot_systemd() {
	mkdir -p /run/systemd/system
	printf '%s\n' '[Unit]' 'Wants=dbus.service' 'After=dbus.service' '[Service]' \
		"ExecStart=/bin/bash \"$0\"" >/run/systemd/system/job.service
	exec /usr/lib/systemd/systemd --unit=job.service
}

if (($$ == 1)); then
	prepare
	[[ ! -e $job/systemd ]] || boot_systemd
fi
cd "$(<$job/checkout)" || exit
if ((${#command[@]})); then
	run_command
else
	run_shell <>/dev/hvc0 >&0 2>&0
fi
status=$?
echo "$status" >"$(find_port status)"
# QEMU exits in place of rebooting. A power-off can return early in a guest that has slept.
exec busybox reboot -n -f
