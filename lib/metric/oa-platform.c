// SPDX-License-Identifier: MIT
/* Finds the file of metric sets for a GPU, and the properties of the GPU that those sets assume. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "metric/oa.h"

/* Meteor and Arrow Lake have one file for GPUs of up to this many EUs, and one for the larger. */
#define SMALL_EUS 64

#define NEWER_SETS \
	"if that does not bring the file, add METRICS_FROM=FOLDER-OR-TARBALL with the newest source of IGT GPU Tools or of Mesa"

static enum gputap_oa_format usual_format(uint32_t version)
{
	if (version >= 2000)
		return GPUTAP_OA_PEC64U64;
	if (version >= 1255)
		return GPUTAP_OA_A24U40_A14U32_B8_C8;
	return version >= 800 ? GPUTAP_OA_A32U40_A4U32_B8_C8 : GPUTAP_OA_A45_B8_C8;
}

static int fail_unreadable(const char *path, bool is_installed)
{
	const int err = -errno;
	const char *advice =
		"name a folder that has them with --metrics or GPUTAP_METRICS. In gputap's source, 'make metrics' fills build/metrics; " NEWER_SETS;

	if (err != -ENOENT && err != -ENOTDIR)
		advice = "check the permissions of the file and its folders";
	else if (is_installed)
		advice =
			"install the package gputap-metrics, or run 'make metrics' and 'sudo make install' in gputap's source; " NEWER_SETS;
	return gputap_fail(err, "cannot read this GPU's metric sets, %s: %s; %s", path,
			   strerror(-err), advice);
}

static int choose_file(struct oa_source *oa, const char *path)
{
	bool is_installed, exists;
	struct stat status;

	if (!path)
		path = secure_getenv("GPUTAP_METRICS");
	is_installed = !path || !*path;
	if (is_installed)
		path = GPUTAP_METRICS_DIR;
	exists = !stat(path, &status);

	if (exists && S_ISREG(status.st_mode))
		oa->path = strdup(path);
	else if (!oa->platform.name && !exists && !is_installed)
		return fail_unreadable(path, false);
	else if (!oa->platform.name)
		return gputap_fail(
			-EOPNOTSUPP,
			"gputap knows of no metric sets for the GPU with PCI id 0x%04x; if a newer Mesa or IGT has a file oa-NAME.xml for it, name that file with --metrics FILE or GPUTAP_METRICS",
			oa->caps.device.pci_id);
	else if (asprintf(&oa->path, "%s/oa-%s.xml", path, oa->platform.name) < 0)
		oa->path = NULL;
	if (!oa->path)
		return gputap_fail_memory();
	return eaccess(oa->path, R_OK) ? fail_unreadable(oa->path, is_installed) : 0;
}

static int take_family(void *result, const char *element, const char **attributes,
		       unsigned long line __attribute__((unused)))
{
	const char *format = xml_attribute(attributes, "oa_format") ?: "";
	const struct gpu_family **family = result;

	if (strcmp(element, "set") != 0)
		return 0;
	*family = gpu_family_of_file(xml_attribute(attributes, "chipset") ?: "");
	/* Of the known GPUs that write this format, the newest is the most like an unknown one. */
	if (!*family && !strcmp(format, oa_format_attribute(GPUTAP_OA_PEC64U64)))
		*family = gpu_family_of_file("ptl");
	return *family ? XML_ENOUGH : 0;
}

static int ignore_end(void *context __attribute__((unused)),
		      const char *element __attribute__((unused)))
{
	return 0;
}

/* For a GPU whose version neither the table nor the driver tells: take the file's word for it. */
static int find_family_in_file(const struct oa_source *oa, const struct gpu_family **family)
{
	static const struct xml_handlers handlers = { take_family, ignore_end };
	int err;

	*family = NULL;
	err = oa_source_parse(oa, &handlers, family);
	if (err || *family)
		return err;
	return gputap_fail(
		-EOPNOTSUPP,
		"gputap does not know the generation of the GPU with PCI id 0x%04x, and %s does not tell it; give a set there the attribute chipset of the nearest known GPU, such as chipset=\"CFLGT2\"",
		oa->caps.device.pci_id, oa->path);
}

/* What the driver or the caller has told stays. */
static void complete_device(struct gputap_oa_device *device, const struct gpu_parts *parts)
{
	uint32_t slices;

	device->eu_threads = device->eu_threads ?: parts->eu_threads;
	device->cores_per_slice = device->cores_per_slice ?: parts->cores_per_slice;
	device->l3_nodes = device->l3_nodes ?: howmany(device->l3_banks, parts->banks_per_node);
	device->sqidis = device->sqidis ?: parts->sqidis ?: device->l3_nodes;

	slices = oa_count_slices(device);
	device->geometry_pipes = device->geometry_pipes ?: slices * parts->geometry_pipes_per_slice;
	device->pixel_pipes = device->pixel_pipes ?: slices * parts->pixel_pipes_per_slice;
}

int oa_platform_init(struct oa_source *oa, const char *path)
{
	struct gputap_oa_device *device = &oa->caps.device;
	const struct gpu_family *family = gpu_family_find(device->pci_id);
	int err;

	oa->platform.name = family->metric_file;
	if (family->large_metric_file && oa_count_eus(device) > SMALL_EUS)
		oa->platform.name = family->large_metric_file;
	err = choose_file(oa, path);
	if (!err && !device->graphics_version && !family->graphics_version)
		err = find_family_in_file(oa, &family);
	if (err)
		return err;

	device->graphics_version = device->graphics_version ?: family->graphics_version;
	complete_device(device, gpu_family_parts(family, device->graphics_version));
	oa->platform.format = usual_format(device->graphics_version);
	oa_source_describe(oa);
	return 0;
}

void oa_platform_restore(struct gputap_oa_device *device)
{
	if (!device->cores_per_slice && device->graphics_version >= 1255)
		device->cores_per_slice = 4;
	device->l3_nodes = device->l3_banks / 4;
	device->sqidis = oa_count_slices(device);
}

/*
 * A main unit's registers differ even between the sizes of one GPU. A media unit's stay the same
 * within a generation. If the GPU has no file of its own, only the report format can be checked.
 */
static bool chipset_fits(const struct oa_source *oa, enum gputap_oa_format format,
			 const struct gpu_family *family, const char *chipset)
{
	if (!oa->platform.name)
		return usual_format(family->graphics_version) == oa->platform.format;
	if (format == GPUTAP_OA_MPEC8U32_B8_C8)
		return family->graphics_version / 10 == oa->caps.device.graphics_version / 10;
	return !strcasecmp(chipset, oa->platform.name);
}

int oa_platform_check_set(const struct oa_source *oa, enum gputap_oa_format format,
			  const char *chipset)
{
	const struct gpu_family *family = gpu_family_of_file(chipset ?: "");
	const struct gputap_oa_device *device = &oa->caps.device;
	const char *name = gpu_family_find(device->pci_id)->name;
	char cure[128] = "name a file that is made for this GPU";

	/* A saved set has run on its device. */
	if (!oa->path)
		return 0;
	if (oa->platform.name)
		snprintf(cure, sizeof(cure), "name oa-%s.xml, or a folder that has it",
			 oa->platform.name);

	if (family && !chipset_fits(oa, format, family, chipset))
		return gputap_fail(-EOPNOTSUPP,
				   "it is for the chipset %s, not for this GPU (%s, 0x%04x); %s",
				   chipset, name, device->pci_id, cure);
	if (format != oa->platform.format && format != GPUTAP_OA_MPEC8U32_B8_C8)
		return gputap_fail(
			-EOPNOTSUPP,
			"it is for a GPU whose reports are %s, and those of this GPU (%s, 0x%04x) are %s; %s",
			gputap_oa_format_name(format), name, device->pci_id,
			gputap_oa_format_name(oa->platform.format), cure);
	return 0;
}
