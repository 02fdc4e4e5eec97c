/* SPDX-License-Identifier: GPL-2.0 */
/* How each kind of stream file answers its owner, so that a client's file can answer alike. */
#ifndef GPUTAP_PROTOCOL_H
#define GPUTAP_PROTOCOL_H

#include <linux/gputap.h>

/**
 * struct gputap_protocol_state - what a protocol knows of one client
 * @record_bytes: the size of a record in the ring
 * @buffer_bytes: the size of the buffer that the client asked for
 * @status: for the protocol's own use
 * @overrun: the ring has overwritten records that the client had not read, and no record has been
 *           delivered since
 */
struct gputap_protocol_state {
	u32 record_bytes;
	u64 buffer_bytes;
	u64 status;
	bool overrun;
};

/**
 * struct gputap_protocol - the behaviour of one kind of stream file
 * @feature: the GPUTAP_FEATURE_* bit of that kind
 * @header_bytes: what read() puts before each record
 * @disabled_error: what read() of a disabled stream fails with; 0 if it gives the records left
 * @no_room_error: what read() fails with if it has no room for one record
 * @signal_error: what a blocked read() fails with on a signal
 * @ends_in_silence: the driver has no error for a stream that has ended; it only gives no more
 * @put_records: optional; writes @count records from the ring to the client. The default is a copy.
 * @put_loss: optional; tells of a loss at the start of a read(). @flags are GPUTAP_BATCH_*. Returns
 *            the bytes written, or -EIO if that is the sign.
 * @ioctl: optional; serves the ioctls other than ENABLE and DISABLE
 */
struct gputap_protocol {
	u32 feature;
	u32 header_bytes;
	int disabled_error;
	int no_room_error;
	int signal_error;
	bool ends_in_silence;
	int (*put_records)(const struct gputap_protocol_state *state, char __user *to,
			   const void *records, size_t count);
	ssize_t (*put_loss)(struct gputap_protocol_state *state, char __user *to, u32 flags);
	int (*ioctl)(const struct gputap_protocol_state *state, unsigned int command,
		     void __user *arg);
};

extern const struct gputap_protocol gputap_xe_stall_protocol, gputap_xe_oa_protocol;
extern const struct gputap_protocol gputap_i915_stall_protocol, gputap_i915_oa_protocol;

#endif /* GPUTAP_PROTOCOL_H */
