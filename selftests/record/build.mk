# SPDX-License-Identifier: MIT

selftests-record: $(O)/examples/record
