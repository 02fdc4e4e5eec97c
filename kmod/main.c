// SPDX-License-Identifier: GPL-2.0
/* gputap: a GPU driver's sample stream, as a ring that many readers share. */
#include <linux/build_bug.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "reader.h"
#include "registry.h"

static_assert(sizeof(struct gputap_stream_desc) == 128);
static_assert(sizeof(struct gputap_ring_params) == 256);
static_assert(sizeof(struct gputap_ring_header) == 288);
static_assert(sizeof(struct gputap_ring_batch) == 64);
static_assert(sizeof(struct gputap_ring_position) == 40);
static_assert(sizeof(struct gputap_ioc_info) == 64);
static_assert(sizeof(struct gputap_ioc_attach) == 192);
static_assert(sizeof(struct gputap_ioc_open) == 224);
static_assert(sizeof(struct gputap_ioc_join) == 48);
static_assert(sizeof(struct gputap_ioc_driver_protocol) == 32);
static_assert(sizeof(struct gputap_ioc_cut) == 56);
static_assert(sizeof(struct gputap_ioc_notify) == 32);
static_assert(sizeof(struct gputap_ioc_list) == 328);

/*
 * Anyone may open the device. Publishing takes a stream file, which the GPU driver gives only to
 * those with the right to sample, and JOIN makes its own check.
 */
static struct miscdevice gputap_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "gputap",
	.fops = &gputap_reader_fops,
	.mode = 0666,
};

static int __init gputap_init(void)
{
	int ret;

	ret = gputap_registry_init();
	if (ret)
		return ret;

	ret = misc_register(&gputap_device);
	if (ret)
		gputap_registry_exit();
	return ret;
}

/* No stream exists here: each has a reader, whose open file would pin the module. */
static void __exit gputap_exit(void)
{
	misc_deregister(&gputap_device);
	gputap_registry_exit();
}

module_init(gputap_init);
module_exit(gputap_exit);

MODULE_DESCRIPTION("Shared sample rings for the EU stall and OA streams of Intel GPUs");
MODULE_LICENSE("GPL");
