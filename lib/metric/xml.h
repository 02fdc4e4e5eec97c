/* SPDX-License-Identifier: MIT */
/* XML as a series of elements, from expat. */
#ifndef GPUTAP_METRIC_XML_H
#define GPUTAP_METRIC_XML_H

#include <stdio.h>

#define XML_MAX_BYTES (256 << 20)
/* A handler returns this to stop the parser without an error. */
#define XML_ENOUGH 1

/* A handler returns 0 to go on, XML_ENOUGH, or a negative errno with a message. */
struct xml_handlers {
	int (*start)(void *context, const char *element, const char **attributes,
		     unsigned long line);
	int (*end)(void *context, const char *element);
};

/* The message of a failure begins with @origin and the line. */
int xml_parse(FILE *file, const char *origin, const struct xml_handlers *handlers, void *context);
/* NULL if it is absent. */
const char *xml_attribute(const char **attributes, const char *name);
/* Write a space and name="value", unless @value is NULL. */
void xml_put_attribute(FILE *file, const char *name, const char *value);

#endif /* GPUTAP_METRIC_XML_H */
