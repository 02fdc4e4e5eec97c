// SPDX-License-Identifier: MIT
/* A PMU's folder in sysfs, and how its files turn terms into a configuration. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/near.h"
#include "driver/counters.h"

#define PATH_BYTES (sizeof(PMU_FOLDER "//events/.scale") + PMU_NAME_BYTES + PMU_TEXT_BYTES)

int sysfs_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t bytes = fd < 0 ? -1 : read(fd, text, size);
	int err = bytes < 0 ? gputap_fail(-errno, "cannot read %s: %m", path) : 0;
	const char *trimmed;

	if (fd >= 0)
		close(fd);
	if (bytes < 0)
		return err ?: -EIO;
	if ((size_t)bytes == size || memchr(text, '\0', bytes))
		return gputap_fail(-EINVAL, "%s is not a text of under %zu bytes", path, size);

	text[bytes] = '\0';
	trimmed = pmu_trim(text);
	memmove(text, trimmed, strlen(trimmed) + 1);
	return 0;
}

struct file {
	char path[PATH_BYTES];
	char text[PMU_TEXT_BYTES];
};

static int read_file(struct file *file, const char *pmu, const char *folder, const char *name,
		     const char *suffix)
{
	snprintf(file->path, sizeof(file->path), PMU_FOLDER "/%s/%s%s%s", pmu, folder, name,
		 suffix);
	return sysfs_read_text(file->path, file->text, sizeof(file->text));
}

static int fail_malformed(const struct file *file)
{
	return gputap_fail(-EINVAL, "%s holds malformed text: '%s'", file->path, file->text);
}

/* Skip attribute files such as NAME.unit. A dot before a digit is part of a PCI address. */
static int is_listed(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && (!dot || (dot[1] >= '0' && dot[1] <= '9'));
}

static int list_folder(const char *pmu, const char *folder, struct dirent ***entries)
{
	char path[PATH_BYTES];
	int count;

	snprintf(path, sizeof(path), PMU_FOLDER "/%s/%s", pmu, folder);
	count = scandir(path, entries, is_listed, versionsort);
	if (count < 0)
		*entries = NULL;
	return count < 0 ? 0 : count;
}

static void free_entries(struct dirent **entries, int count)
{
	while (count)
		free(entries[--count]);
	free(entries);
}

/* Copy the entry that is @name in any letter case to @found, or fail with "no WHAT 'NAME'". */
static int find_entry(const char *pmu, const char *folder, const char *what, const char *name,
		      char found[PMU_NAME_BYTES])
{
	struct near_names near = { .wanted = name };
	struct dirent **entries;
	int count = list_folder(pmu, folder, &entries), i, err = 0;

	for (i = 0; i < count && strcasecmp(entries[i]->d_name, name) != 0; i++)
		near_offer(&near, entries[i]->d_name);
	if (i < count && strlen(name) < PMU_NAME_BYTES)
		memcpy(found, entries[i]->d_name, strlen(name) + 1);
	else
		err = gputap_fail(-ENOENT, PMU_FOLDER "%s%s has no %s '%.64s'%s", *pmu ? "/" : "",
				  pmu, what, name, near_advice(&near, ""));
	free_entries(entries, count);
	return err;
}

bool pmu_exists(const char *name)
{
	char found[PMU_NAME_BYTES];

	return !find_entry("", "", "PMU", name, found);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	char found[PMU_NAME_BYTES];

	return !find_entry(pmu->name, "events", "event", name, found);
}

int pmu_init(const char *name, struct pmu *pmu)
{
	struct file file;
	uint64_t type;
	int err;

	err = find_entry("", "", "PMU", name, pmu->name);
	if (err)
		return err;
	err = read_file(&file, pmu->name, "", "type", "");
	if (err)
		return err;
	if (!pmu_parse_number(file.text, &type) || type > UINT32_MAX)
		return fail_malformed(&file);
	pmu->type = type;

	pmu->cpu = 0;
	err = read_file(&file, pmu->name, "", "cpumask", "");
	if (err)
		return err == -ENOENT ? 0 : err;
	return pmu_parse_first_cpu(file.text, &pmu->cpu) ? 0 : fail_malformed(&file);
}

int pmu_read_format(const struct pmu *pmu, const char *term, struct pmu_format *format)
{
	char name[PMU_NAME_BYTES];
	struct file file;
	int err;

	if (pmu_parse_field(term, format))
		return 0;
	if (find_entry(pmu->name, "format", "term", term, name))
		return -EINVAL;
	err = read_file(&file, pmu->name, "format/", name, "");
	if (err)
		return err;
	return pmu_parse_format(file.text, format) ? 0 : fail_malformed(&file);
}

static int set_term(const struct pmu *pmu, const char *term, const char *text,
		    struct pmu_event *event)
{
	struct pmu_format format;
	uint64_t value, bits;
	int err = pmu_read_format(pmu, term, &format);

	if (err)
		return err;
	if (!pmu_parse_number(text, &value))
		return gputap_fail(-EINVAL, "the value of %s, '%s', is no number", term, text);
	if (!pmu_format_place(&format, value, &bits))
		return gputap_fail(-EINVAL,
				   "%s=%s is wider than the %d bits that " PMU_FOLDER
				   "/%s/format/%s gives it",
				   term, text, __builtin_popcountll(format.mask), pmu->name, term);
	event->config[format.field] = (event->config[format.field] & ~format.mask) | bits;
	return 0;
}

/* A term with no value is 1, unless @handle_bare_term deals with it. */
static int set_terms(const struct pmu *pmu, char *terms, struct pmu_event *event,
		     int (*handle_bare_term)(const struct pmu *, const char *, struct pmu_event *))
{
	int err = 0;

	while (!err && terms) {
		char *value = strsep(&terms, ",");
		const char *term = pmu_trim(strsep(&value, "="));

		if (!*term)
			err = gputap_fail(-EINVAL, "a term of the PMU %s has no name", pmu->name);
		else if (!value && handle_bare_term)
			err = handle_bare_term(pmu, term, event);
		else
			err = set_term(pmu, term, value ? pmu_trim(value) : "1", event);
	}
	return err;
}

/* The caller's locale may have a decimal comma. */
static bool parse_scale(const char *text, double *scale)
{
	locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	char *end;

	if (!c)
		return false;
	*scale = strtod_l(text, &end, c);
	freelocale(c);
	return !*end && isfinite(*scale) && *scale > 0;
}

static int read_unit_and_scale(const struct pmu *pmu, const char *name, struct pmu_event *event)
{
	struct file file;
	int err = read_file(&file, pmu->name, "events/", name, ".unit");

	if (!err && strlen(file.text) >= sizeof(event->unit))
		return fail_malformed(&file);
	if (!err)
		memcpy(event->unit, file.text, strlen(file.text) + 1);
	else if (err != -ENOENT)
		return err;

	err = read_file(&file, pmu->name, "events/", name, ".scale");
	if (err)
		return err == -ENOENT ? 0 : err;
	return parse_scale(file.text, &event->scale) ? 0 : fail_malformed(&file);
}

static int apply_named_event(const struct pmu *pmu, const char *word, struct pmu_event *event)
{
	char name[PMU_NAME_BYTES];
	struct file file;
	int err;

	if (!pmu_has_event(pmu, word) && !find_entry(pmu->name, "format", "term", word, name))
		return set_term(pmu, word, "1", event);

	err = find_entry(pmu->name, "events", "event", word, name);
	if (err)
		return err;
	err = read_file(&file, pmu->name, "events/", name, "");
	if (err)
		return err;
	err = set_terms(pmu, file.text, event, NULL);
	if (err)
		return gputap_fail(err, "%s: %s", file.path, gputap_last_error());
	return read_unit_and_scale(pmu, name, event);
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct pmu_event *event)
{
	char copy[PMU_TEXT_BYTES];

	*event = (struct pmu_event){ .scale = 1 };
	if (snprintf(copy, sizeof(copy), "%s", terms) >= (int)sizeof(copy))
		return gputap_fail(-E2BIG, "an event's terms have at most %d bytes",
				   PMU_TEXT_BYTES - 1);
	return set_terms(pmu, copy, event, apply_named_event);
}

int pmu_walk_events(const struct pmu *pmu,
		    int (*fn)(const struct pmu *pmu, const char *name, void *context),
		    void *context)
{
	struct dirent **entries;
	int count = list_folder(pmu->name, "events", &entries), i, err = 0;

	for (i = 0; i < count && !err; i++)
		err = fn(pmu, entries[i]->d_name, context);
	free_entries(entries, count);
	return err;
}
