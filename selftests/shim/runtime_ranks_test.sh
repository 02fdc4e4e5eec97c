#!/bin/bash
# SPDX-License-Identifier: MIT
# Four ranks of MPICH, two on each GPU, each under its own recorder. Rank 3 does ten times the work.
# shellcheck source=selftests/shim/whose.sh
source selftests/shim/whose.sh

readonly LAUNCHES=(2 2 2 20)

# Ranks 0 and 1 launch once before the others, which fixes the model's numbers for them.
write_rank() {
	cat >rank <<-END
		#!/bin/bash
		echo \$\$ >pid\$PMI_RANK
		launches=(${LAUNCHES[*]}) early=\$((PMI_RANK < 2))
		ZE_AFFINITY_MASK=\$((PMI_RANK % 2)) exec "$APP-linked" mpi-start start load "$PAIR" \\
			run gather \$early mpi-barrier run gather \$((launches[PMI_RANK] - early)) \\
			gpu \$((PMI_RANK % 2)) drain mpi-barrier mpi-end
	END
	chmod +x rank
}

run_job() {
	write_rank
	gpuctl -g 0 pace 1000000
	gpuctl -g 1 pace 1000000
	expect_status 0 timeout 200 mpiexec.hydra -n 4 \
		gputap record "${SMALL_RING[@]}" -o 'rank%q{PMI_RANK}.data' -- ./rank
	# MPICH leaves the output unbuffered, so the line of one rank can come inside another's.
	expect_eq "$(grep -o 'done' stdout | wc -l)" 4
}

check_merge() {
	local rank pid made=() all=0 found

	load_rows --by process rank[0-3].data
	found=$(sum samples pid= 'attribution=contended|address')
	for rank in 0 1 2 3; do
		pid=$(<pid$rank)
		made[rank]=$(made $((rank % 2)) $((rank / 2)))
		all=$((all + made[rank]))
		expect_rows "$(sum launches "pid=$pid") == ${LAUNCHES[rank]}"
		expect_rows "$(sum samples "pid=$pid") <= ${made[rank]}"
		found=$((found + $(sum samples "pid=$pid")))
	done
	# So no rank has a sample of another, and those that it lacks are said to be in doubt.
	expect_rows "$found == $all && ${made[3]} == 10 * ${made[0]}"
	load_rows --by kernel rank[0-3].data
	expect_rows "$(sum samples kernel=gather) == $all"
}

test_with_the_module() {
	run_job
	check_merge
}

test_without_the_module() {
	unload_module
	run_job
	check_merge
}

only_in_full_run without_the_module
run_tests
