# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests that run top in tmux. Source it after tap.sh.

screen() {
	tmux -S tmux.socket "$@"
}

# Usage: start_top COLUMNS LINES [OPTION]... Its status goes to the file "status".
start_top() {
	tmux -S tmux.socket -D &
	wait_for test -S tmux.socket
	screen new-session -d -x "$1" -y "$2" \
		"gputap top -I 500ms ${*:3}; echo \$? >status; echo ended; exec sleep 600"
}

top_pid() {
	pgrep --parent "$(screen display-message -p '#{pane_pid}')" --exact gputap
}

on_screen() {
	screen capture-pane -p >shown
	grep -Eq -- "$1" shown
}

wait_for_screen() {
	(wait_for on_screen "$1") || fail "$(<shown)"
}
