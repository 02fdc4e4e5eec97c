#!/bin/bash
# SPDX-License-Identifier: MIT
# Every link in the manual leads to a file and a heading, and every page that the code names exists.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: prose PAGE. Prints the page without its blocks of code.
prose() {
	# shellcheck disable=SC2016 # The backquotes are Markdown's.
	sed '/^```/,/^```/d' "$1"
}

# Usage: anchors PAGE. GitHub makes an anchor from a heading by dropping punctuation, putting dashes
# for spaces, and changing to lower case.
anchors() {
	prose "$1" | sed -En '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

# Usage: relative_links PAGE. grep's status 1 means only that the page has none.
relative_links() {
	prose "$1" | { grep -oP '\]\(\K(?!https?:)[^)]+' || (($? == 1)); }
}

# Usage: broken_links PAGE... Prints each relative link that leads nowhere.
broken_links() {
	local page link file

	for page; do
		while read -r link; do
			file=${link%%#*}
			file=${page%/*}/${file:-${page##*/}}
			if [[ ! -e $file ]]; then
				echo "$page: $link"
			elif [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$file"); then
				echo "$page: $link"
			fi
		done < <(relative_links "$page")
	done
}

test_broken_links_are_found() {
	printf '%s\n' '# The A, B' '[1](#the-a-b) [2](#c) [3](b.md) [4](a.md#the-a-b) [5](a.md#the-a)' >a.md
	expect_eq "$(broken_links ./a.md)" $'./a.md: #c\n./a.md: b.md\n./a.md: a.md#the-a'
}

test_each_link_resolves() {
	expect_eq "$(broken_links "$TOP"/*.md "$TOP"/Documentation/*.md)" ''
}

test_the_readme_lists_each_page() {
	local page

	for page in "$TOP"/Documentation/*.md; do
		grep -qF "(Documentation/${page##*/})" "$TOP/README.md" || fail "README.md lacks ${page##*/}"
	done
}

test_pages_named_by_code_and_man_pages_exist() {
	local pages page

	cd "$TOP"
	pages=$(grep -rhoP '(Documentation/|doc/gputap/|\\fI)\K[a-z-]+\.md' \
		Documentation/man include kmod lib packaging scripts selftests tools | sort -u)
	for page in $pages; do
		[[ -e Documentation/$page ]] || fail "$page is named, but does not exist"
	done
}

# The manual writes a path in the tree from the top, and in backquotes.
test_paths_named_by_the_manual_exist() {
	local paths path

	cd "$TOP"
	paths=$(grep -hoP '\x60\K(include|kmod|lib|packaging|scripts|selftests|tools)/[a-z0-9_./-]*(?=\x60)' \
		README.md Documentation/*.md | sort -u)
	for path in $paths; do
		# These belong to an installation, and to IGT's tree.
		[[ $path != lib/gputap/* && $path != lib/xe/* ]] || continue
		[[ -e $path ]] || echo "$path"
	done >"$OLDPWD/missing"
	expect_eq "$(<"$OLDPWD/missing")" ''
}

run_tests
