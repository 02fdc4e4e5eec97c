/* SPDX-License-Identifier: MIT */
/* The parts of taking a CPU stack. Frames are written as the log has them, the innermost first. */
#ifndef GPUTAP_SHIM_STACKS_STACKS_H
#define GPUTAP_SHIM_STACKS_STACKS_H

#include "../launches.h"

#define NO_CALLER(why) "some launches have no caller, as " why

/*
 * frames.c
 */

/* All zeros but for the first two is an empty one. */
struct frame_buffer {
	char *data;
	size_t capacity, bytes;
	const char *file; /* of the latest frame, within `data`; NULL if it is unknown */
	size_t file_bytes;
	bool is_cut; /* so it takes no more frames */
};

/* Appends @frame, whose lengths it sets. If there is no room for it, the buffer is cut. */
void frames_add(struct frame_buffer *buffer, struct log_frame frame, const char *function,
		const char *file);
/* Appends all of @more. */
void frames_add_all(struct frame_buffer *buffer, const struct frame_buffer *more);
/* Ends it with a frame that stands for all further ones. */
void frames_cut(struct frame_buffer *buffer);

/*
 * native.c. It needs launches_lock().
 */

/* What a thread was doing at a launch. */
struct raw_stack {
	void *const *addresses; /* of the returns, the innermost first */
	size_t count;
	bool is_cut; /* there were more */
	const struct frame_buffer *python;
};

/* Whether a file that a stack has passed through is gone. Its addresses can then be another's. */
bool native_notice_unload(void);
/* Writes the program's own frames of @raw, with Python's in place of those of the interpreter. */
void native_describe(const struct raw_stack *raw, struct frame_buffer *buffer);

/*
 * python.c
 */

/* Finds the interpreter, if the program has one. */
void python_attach(void);
/* An address in the interpreter's code; NULL if there is none. */
const void *python_address(void);
/* Writes the frames of this thread. Returns false if it has some, and they cannot be read now. */
bool python_describe(struct frame_buffer *buffer);

#endif /* GPUTAP_SHIM_STACKS_STACKS_H */
