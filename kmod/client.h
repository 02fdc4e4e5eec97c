/* SPDX-License-Identifier: GPL-2.0 */
/* A client: a reader whose file answers read(), poll() and ioctl() as the driver's own would. */
#ifndef GPUTAP_CLIENT_H
#define GPUTAP_CLIENT_H

#include "drainer.h"

struct gputap_client;

/* @waiter is that of a stopped reader. The client starts and stops it from now on. */
struct gputap_client *gputap_client_create(const struct gputap_ioc_driver_protocol *args,
					   struct gputap_drainer *drainer,
					   struct gputap_waiter *waiter);
void gputap_client_destroy(struct gputap_client *client);

bool gputap_client_ready(struct gputap_client *client);
ssize_t gputap_client_read(struct gputap_client *client, char __user *to, size_t room,
			   bool nonblock);
int gputap_client_ioctl(struct gputap_client *client, unsigned int command, void __user *arg);

#endif /* GPUTAP_CLIENT_H */
