/* SPDX-License-Identifier: MIT */
/*
 * An output file that holds one protobuf message, written in parts. A reader of protobuf merges
 * messages that follow each other, so an export never needs its whole message in memory.
 */
#ifndef GPUTAP_OUTPUT_EXPORT_MESSAGE_FILE_H
#define GPUTAP_OUTPUT_EXPORT_MESSAGE_FILE_H

#include "base/vector.h"
#include "util/output-file.h"

struct ProtobufCMessage;

/* The caller opens `output`. The rest starts as zero. */
struct message_file {
	struct output_file output;
	struct vector pending; /* bytes that are not written yet */
	int err; /* of the first write that failed; later parts are dropped */
};

void message_file_add(struct message_file *file, const struct ProtobufCMessage *part);
/* Closes the file, and publishes it if it is whole. A negative errno has printed its cause. */
int message_file_finish(struct message_file *file);

#endif /* GPUTAP_OUTPUT_EXPORT_MESSAGE_FILE_H */
