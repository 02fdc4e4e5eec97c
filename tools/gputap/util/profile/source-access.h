/* SPDX-License-Identifier: MIT */
/* Which local files may be shown as the source of a profile. */
#ifndef GPUTAP_UTIL_PROFILE_SOURCE_ACCESS_H
#define GPUTAP_UTIL_PROFILE_SOURCE_ACCESS_H

/*
 * Opens the file at @real_path, a result of realpath(), if it may be shown. @source_dir is the value
 * of --source-dir, or NULL. Returns a descriptor, or -1 with the reason to free() in *@refusal.
 */
int source_access_open(const char *real_path, const char *source_dir, char **refusal);

#endif /* GPUTAP_UTIL_PROFILE_SOURCE_ACCESS_H */
