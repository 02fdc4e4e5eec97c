/* SPDX-License-Identifier: MIT */
/* Samples as a tree: kernel, each inlined function, line. A node stands for the path to it. */
#ifndef GPUTAP_STACKS_H
#define GPUTAP_STACKS_H

#include "util/profile.h"

enum node_kind {
	NODE_KERNEL,
	NODE_FUNCTION,
	NODE_LINE,
	NODE_ADDRESS, /* an offset in a kernel, or an IP in none */
};

struct node {
	struct node *parent;
	enum node_kind kind;
	const char *text; /* a name, or a line's file; NULL for an address */
	uint64_t number; /* the line or address */
	const char *why_no_line; /* of a leaf that is no line, as why_no_line() gives it */
	size_t index;
	uint64_t counts[GPUTAP_STALL_COUNTS]; /* of a leaf */
};

/* Set the request, and zero the rest. */
struct stacks {
	struct profile_request *request;
	void *tree;
	struct node **nodes; /* each after its parent */
	size_t count;
};

/* The row's leaf, or NULL if the request leaves it out. Its texts are the profile's. */
struct node *stacks_add(struct stacks *stacks, const struct gputap_profile_row *row);
void stacks_add_profile(struct stacks *stacks, const struct gputap_profile *profile);
/* To free(). */
char *node_label(const struct node *node);
void stacks_free(struct stacks *stacks);

#endif /* GPUTAP_STACKS_H */
