/* SPDX-License-Identifier: MIT */
/* Makes sure that a command which is asked for JSON prints one whole document, even if it fails. */
#ifndef GPUTAP_OUTPUT_JSON_DOCUMENT_H
#define GPUTAP_OUTPUT_JSON_DOCUMENT_H

#include <stdbool.h>
#include <stdio.h>

/* If @argv asks for JSON, a failure from now on ends the document on standard output. */
void json_document_expect(int argc, char **argv);
/* Corrects that, for a command whose arguments end with a program and that program's options. */
void json_document_set_expected(bool expected);
/* Whoever prints the document calls these with each '{' or '[' that stays open, and at its close. */
void json_document_opened(const FILE *file, char bracket);
void json_document_closed(void);
/*
 * After a failure: prints what the document still lacks, with the member "error". That is all of
 * it if it has not begun, and nothing if it is whole or was not asked for.
 */
void json_document_end(FILE *file);

#endif /* GPUTAP_OUTPUT_JSON_DOCUMENT_H */
