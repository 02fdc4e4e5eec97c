#!/bin/bash
# SPDX-License-Identifier: MIT
# Boots the test machine and runs a command, or a shell, in it.
set -euo pipefail

# The status of a run that failed for a reason other than its command, as with timeout(1).
readonly TIMED_OUT=124 MACHINE_FAILED=125
readonly IMAGE=arch/x86/boot/bzImage
# Each layer takes one of the PCI slots 0x18 to 0x1e.
readonly FIRST_LAYER_SLOT=$((0x18)) MAX_LAYERS=7
# In the order of their addresses: each platform's name, its driver, and any options for that.
readonly PLATFORMS=(
	'lnl xe'
	'ptl xe'
	'bmg xe'
	'nvl xe force_probe=d750'
	'tgl i915'
	'mtl i915 guc_firmware_path=xe/lnl_guc_70.bin huc_firmware_path= gsc_firmware_path='
)

declare -A count_of=() # the GPUs of each platform
gpus=() # the row of PLATFORMS for each GPU
default_gpus=1 kernel=newest driver=yes standin='' amd='' kdir='' systemd='' timeout=
lnl_has_media='' runtime='' la57=on memory_gib=2
command=() devices=() models=() layers=()

usage() {
	cat <<-EOF
		usage: run.sh [OPTION]... [-- CMD...]
		Runs CMD as root in the guest, or a shell if there is none.

		  --gpus N                number of Lunar Lake GPUs with no media GT, for xe (default 1)
		  --tigerlake N           number of Tiger Lake GPUs after them, for i915; 8 GPUs in all
		  --platform LIST         one GPU of each platform in the list, in place of the default;
		                          commas separate any of: ${PLATFORMS[*]%% *}
		  --runtime               add Intel's Level Zero and OpenCL; only launches give samples
		  --layer DIR             lay DIR over the root, the runtime and earlier layers
		  --la57 on|off           5-level paging (default on)
		  --memory GIB            the guest's memory (default 2)
		  --kernel NAME           newest (default), stable or oldest: that of Debian's backports,
		                          of its stable release, or of Debian 11
		  --kernel-dir DIR        the kernel that was built in DIR, with selftests/vm/config
		  --systemd               boot systemd and udev, and run CMD as a service
		  --no-driver             load neither xe nor i915
		  --standin               add a Ponte Vecchio, and load the stand-in for its driver
		  --amd                   add two devices for the stand-in for amdgpu
		  --timeout SECONDS       limit, boot included (default 600, and none for a shell)
	EOF
}

die() {
	echo "run.sh: $2" >&2
	exit "$1"
}

# Usage: expect OPTION VALUE PATTERN DESCRIPTION
expect() {
	[[ $2 =~ ^($3)$ ]] || die 2 "$1 takes $4, not '$2'"
}

add_platforms() {
	local names=${PLATFORMS[*]%% *} name

	expect --platform "$1" "(${names// /|})(,(${names// /|}))*" "a list of ${names// /,}"
	for name in ${1//,/ }; do
		: "${count_of[$name]:=1}"
		[[ $name != lnl ]] || lnl_has_media=yes
	done
	default_gpus=0
}

parse_options() {
	while (($#)); do
		case $1 in
		--*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
		--gpus) expect "$1" "${2-}" '[0-8]' '0 to 8' && count_of[lnl]=$2 && shift ;;
		--tigerlake) expect "$1" "${2-}" '[0-8]' '0 to 8' && count_of[tgl]=$2 && shift ;;
		--platform) add_platforms "${2-}" && shift ;;
		--kernel)
			expect "$1" "${2-}" 'newest|stable|oldest' 'newest, stable or oldest' &&
				kernel=$2 && shift
			;;
		--timeout)
			expect "$1" "${2-}" '[0-9]+' 'a number of seconds' && timeout=$2 && shift
			;;
		--kernel-dir)
			[[ -f ${2-}/$IMAGE ]] || die 2 "$1 takes a folder that has $IMAGE, not '${2-}'"
			kdir=$(realpath "$2") && shift
			;;
		--layer)
			[[ -d ${2-} ]] || die 2 "$1 takes a folder, not '${2-}'"
			layers+=("$(realpath "$2")") && shift
			;;
		--la57) expect "$1" "${2-}" 'on|off' 'on or off' && la57=$2 && shift ;;
		--memory)
			expect "$1" "${2-}" '[1-9][0-9]?' '1 to 99 (GiB)' && memory_gib=$2 && shift
			;;
		--runtime) runtime=yes ;;
		--systemd) systemd=yes ;;
		--no-driver) driver= ;;
		--standin) standin=yes ;;
		--amd) amd=yes ;;
		-h | --help) usage && exit ;;
		--) command=("${@:2}") && return ;;
		*) die 2 "unknown argument '$1'; a command goes after '--' (see --help)" ;;
		esac
		shift
	done
}

list_gpus() {
	local row i

	: "${count_of[lnl]:=$default_gpus}"
	for row in "${PLATFORMS[@]}"; do
		for ((i = 0; i < ${count_of[${row%% *}]-0}; i++)); do
			gpus+=("$row")
		done
	done
}

check_options() {
	((${#gpus[@]} <= 8)) || die 2 "the machine has room for 8 GPUs in all"
	((${#layers[@]} < MAX_LAYERS)) || die 2 "--layer can be given $((MAX_LAYERS - 1)) times at most"
	if [[ -n $driver ]] && ((${count_of[tgl]-0} + ${count_of[mtl]-0} > 1)); then
		die 2 "i915 takes one GPU at most: it gives the PMUs of integrated GPUs the same name"
	fi
	if [[ -n $standin && ${gpus[*]} == *i915* ]]; then
		die 2 "--standin excludes the GPUs of i915: both drivers are named i915"
	fi
}

# shellcheck disable=SC2317 # A trap calls it.
clean_up() {
	local running

	# First, or it complains that its GPUs have gone.
	if [[ -n ${qemu-} ]]; then
		kill "$qemu" 2>/dev/null || true
		wait "$qemu" || true
	fi
	mapfile -t running < <(jobs -pr)
	if ((${#running[@]})); then
		kill "${running[@]}" 2>/dev/null || true
	fi
	wait
	# A QEMU that is killed leaves the terminal raw.
	if [[ -n ${terminal_modes-} ]]; then
		stty "$terminal_modes" || true
	fi
	rm -rf "$work"
}

make_initramfs() {
	local job=initramfs/job size=

	mkdir -p "$job"
	printf %s "$checkout" >"$job/checkout"
	printf %s "$O" >"$job/build"
	printf '%s\n' "${gpus[@]}" >"$job/gpus"
	echo "${#layers[@]}" >"$job/layers"
	[[ -z $driver ]] || touch "$job/driver"
	[[ -z $systemd ]] || touch "$job/systemd"
	[[ -z $standin ]] || ln -s "$standin_module" "$job/i915.ko"
	if ((${#command[@]})); then
		printf '%s\0' "${command[@]}"
	fi >"$job/command"
	[[ ! -t 0 ]] || size=$(stty size)
	echo "${TERM:-dumb} ${size:-24 80}" >"$job/terminal"
	"$model" --firmware >initramfs/guc.bin
	"$here/enter.sh" --read="$kernel_tree" "$here/initramfs.sh" "$kernel_tree" "$abi" initramfs \
		>initramfs.cpio
}

# Its modules go into the initramfs, and from there into the guest's root.
take_kernel() {
	abi=$(<"$kdir/include/config/kernel.release")
	image=vmlinuz
	cp "$kdir/$IMAGE" $image
	env -u O make -s -C "$kdir" modules_install INSTALL_MOD_PATH="$PWD/initramfs" DEPMOD=true
	rm -f "initramfs/lib/modules/$abi/"{build,source}
	"$here/enter.sh" depmod --basedir initramfs --moduledir lib/modules "$abi"
}

# Usage: add_gpu PLATFORM INDEX SLOT
add_gpu() {
	local socket=$1$2.sock device options=(${runtime:+--idle})

	[[ $1 != lnl || -n $lnl_has_media ]] || options+=(--no-media)
	"$model" "$1" "$2" "$socket" "${options[@]}" &
	models+=($!)
	until [[ -S $socket ]]; do
		kill -0 $! 2>/dev/null || die $MACHINE_FAILED "the model of GPU $2 ($1) did not start"
		sleep 0.01
	done
	printf -v device '"driver":"vfio-user-pci","addr":"%x.0","rombar":0' "$3"
	# A write must reach the model before the guest's next access to a page that QEMU maps.
	device+=',"x-no-posted-writes":true'
	device+=',"x-msg-timeout":60000,"socket":{"type":"unix","path":"'$socket'"}'
	devices+=(-device "{$device}")
}

# Usage: add_virtio DEVICE SLOT
# A suspend resets virtio devices, which ends 9p mounts and ports, unless they say that they keep
# their state. Only a PCI Express device, and so one behind a root port, can say that.
add_virtio() {
	devices+=(-device "pcie-root-port,id=slot$2,chassis=0x$2,addr=$2,hotplug=off")
	devices+=(-device "$1,bus=slot$2,x-pcie-pm-no-soft-reset=on")
}

# Usage: add_share TAG PATH SLOT. The link keeps commas in PATH from QEMU's option parser.
add_share() {
	ln -s "$2" "$1"
	devices+=(-fsdev "local,id=$1,path=$1,security_model=none,multidevs=remap,readonly=on")
	add_virtio "virtio-9p-pci,fsdev=$1,mount_tag=$1" "$3"
}

# A port ends in a file and not in a pipe: what a full pipe held back would be lost at the end.
add_port() {
	touch "$1"
	devices+=(-chardev "file,id=$1,path=$1,append=on")
	devices+=(-device "virtserialport,chardev=$1,name=$1")
}

# QEMU creates the GPUs last, so every other device names its slot (in hex) to leave theirs free.
add_devices() {
	local i

	for i in "${!gpus[@]}"; do
		add_gpu "${gpus[i]%% *}" "$i" $((2 + i))
	done
	[[ -z $standin ]] || add_gpu pvc 0 $((0x14))
	[[ -z $amd ]] || devices+=(-device "pci-testdev,addr=16" -device "pci-testdev,addr=17")
	add_share root "$root" 10
	add_share checkout "$checkout" 11
	add_share build "$O" 12
	for i in "${!layers[@]}"; do
		add_share "layer$((i + 1))" "${layers[i]}" "$(printf %x $((FIRST_LAYER_SLOT + i)))"
	done
	add_virtio virtio-serial-pci,max_ports=4 13
	add_port output
	add_port status
	if ((${#command[@]} == 0)); then
		devices+=(-chardev "stdio,id=shell,signal=off" -device "virtconsole,chardev=shell")
	fi
}

start_qemu() {
	local accelerators=(-accel "tcg,thread=multi")
	local options=(console=ttyS0 ignore_loglevel oops=panic panic=-1 tsc=reliable no_timer_check)
	# With "fast strings", Linux and libc copy and clear memory bytewise, which QEMU does slowly.
	local cpu=max,la57=$la57,erms=off,fsrm=off,fsrs=off,fzrm=off,fsrc=off

	# A KVM with no help from the CPU, such as PVM, runs only kernels that were built for it.
	if [[ -r /dev/kvm && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		accelerators=(-accel kvm "${accelerators[@]}")
	fi
	options+=("tsc_early_khz=$("$O/selftests/vm/tsc-khz")")
	# These skip work that is slow on an emulated CPU.
	options+=(mitigations=off cryptomgr.notests init_on_alloc=0)
	options+=(initcall_blacklist=ftrace_check_for_weak_functions)
	[[ -z $systemd ]] || options+=(systemd.show_status=0 systemd.default_timeout_start_sec=600)
	ln -s "$log" log
	# Without --foreground, QEMU would leave the process group that owns the terminal.
	setpriv --pdeathsig TERM timeout --foreground "$timeout" "$here/enter.sh" \
		"${layers[@]/#/--read=}" qemu-system-x86_64 -nodefaults -display none -no-reboot \
		"${accelerators[@]}" -cpu "$cpu" -smp 2 -m "${memory_gib}G" \
		-machine q35,memory-backend=ram,sata=off,smbus=off,i8042=off \
		-object "memory-backend-memfd,id=ram,size=${memory_gib}G,share=on" \
		-kernel "$image" -initrd initramfs.cpio \
		-append "${options[*]}" -serial file:log "${devices[@]}" <&"$input" &
	qemu=$!
}

# Usage: reap_model INDEX QEMU_STATUS
reap_model() {
	local status=0

	# A model ends when QEMU hangs up, but would wait for ever for a QEMU that failed to start.
	(($2 == 0)) || kill "${models[$1]}" 2>/dev/null || true
	wait "${models[$1]}" || status=$?
	if ((status != 0 && ($2 == 0 || status != 128 + 15))); then
		die $MACHINE_FAILED "the model of GPU $1 died with status $status; see $log"
	fi
}

# Usage: judge QEMU_STATUS
judge() {
	local i

	for i in "${!models[@]}"; do
		reap_model "$i" "$1"
	done
	if (($1 != 0 && $1 != TIMED_OUT)); then
		die $MACHINE_FAILED "QEMU failed with status $1"
	fi
	if (($1 == TIMED_OUT)); then
		"$here/check-log.sh" "$log" >&2 || true
		die $TIMED_OUT "timed out after $timeout s; the kernel log is $log"
	fi
	"$here/check-log.sh" "$log" >&2 ||
		die $MACHINE_FAILED "the kernel reported a fault; its log is $log"
	[[ -s status ]] ||
		die $MACHINE_FAILED "the guest stopped before its command ended; its log is $log"
	exit "$(<status)"
}

parse_options "$@"
list_gpus
check_options
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
O=$(cd "$checkout" && realpath -m "${O:-build}")
export O
model=$O/selftests/vm/gpu-model
[[ -x $model ]] || die $MACHINE_FAILED "$model is missing; run 'make O=$O vm-tools'"
root=$("$here/root.sh")
if [[ -n $runtime ]]; then
	runtime_tree=$("$here/../intel-runtime.sh")
	layers=("$runtime_tree" "${layers[@]}")
fi
kernel_tree=$("$here/kernel-tree.sh" "$kernel")
[[ $kernel_tree == "$root" ]] || layers=("$kernel_tree" "${layers[@]}")
abi=$(readlink "$kernel_tree/usr/src/kdir-$kernel")
abi=${abi#linux-headers-}
image=$kernel_tree/usr/lib/modules/$abi/vmlinuz
standin_module=$O/selftests/vm/standin-$abi/i915.ko
[[ -z $standin || -f $standin_module ]] ||
	die $MACHINE_FAILED "$standin_module is missing; run 'make O=$O vm-standin-$kernel'"
# enter.sh must find the same root from the folder that follows.
GPUTAP_CACHE=$(dirname "$root")
export GPUTAP_CACHE

if ((${#command[@]})); then
	: "${timeout:=600}"
	exec {input}</dev/null
else
	: "${timeout:=0}"
	exec {input}<&0
	[[ ! -t 0 ]] || terminal_modes=$(stty -g)
fi

mkdir -p "$O/logs"
log=$(mktemp "$O/logs/kernel-$(date +%Y%m%d-%H%M%S)-XXXX.log")
work=$(realpath "$(mktemp -d -t gputap-vm.XXXXXX)")
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
cd "$work"

[[ -z $kdir ]] || take_kernel
make_initramfs
add_devices
start_qemu
setpriv --pdeathsig TERM tail --follow --bytes=+1 --sleep-interval=0.1 --pid="$qemu" output &
relay=$!
qemu_status=0
wait "$qemu" || qemu_status=$?
unset qemu
wait "$relay" || true
judge "$qemu_status"
