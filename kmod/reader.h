/* SPDX-License-Identifier: GPL-2.0 */
/* An open file of /dev/gputap. */
#ifndef GPUTAP_READER_H
#define GPUTAP_READER_H

#include <linux/fs.h>

extern const struct file_operations gputap_reader_fops;

#endif /* GPUTAP_READER_H */
