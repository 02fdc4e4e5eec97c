// SPDX-License-Identifier: MIT
/* gputap validate: runs the checks on each GPU, prints their verdicts, and writes them to a file. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/json.h"
#include "util/live/gpu-list.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/quantity.h"
#include "util/text.h"
#include "validate/suite.h"

#define DEFAULT_OUTPUT "gputap-validate.json"
#define FILE_VERSION 1
#define EXIT_INCOMPLETE 3

static const char help[] =
	"usage: gputap validate [OPTION]... [CHECK]...\n\n"
	"Run a built-in workload on each Intel GPU, check what gputap measures of it,\n"
	"and write a file with no private data, to send to gputap's maintainers.\n"
	"The checks are samples, ring, direct, slowdown, oa-time and oa-frequency.\n"
	"The exit status is 1 if one fails, and 3 if one cannot run or is spoiled.\n\n"
	"  -D, --device DEVICE  PCI addresses, DRM nodes or 'all' (the default)\n"
	"  -d, --duration TIME  of each recording (default: 1s, the least for OA)\n"
	"      --metrics PATH   a folder of metric XML, or one file\n"
	"  -o, --output FILE    default: " DEFAULT_OUTPUT "\n"
	"  -h, --help           show this text\n";

struct validation {
	struct suite suite;
	char *devices;
	const char *path;
};

static json_t *describe_machine(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };
	json_t *object = xalloc(json_object());
	struct utsname system = {};

	uname(&system);
	set_member(object, "version", json_integer(FILE_VERSION));
	set_member(object, "gputap", json_string(gputap_version()));
	set_member(object, "linux", version_to_json(system.release));
	set_member(object, "cpus", json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	set_member(object, "root", json_boolean(!geteuid()));
	set_member(object, "module", json_boolean(!gputap_module_query(&module)));
	return object;
}

static void announce_earlier_file(const struct output_file *output)
{
	char *old;

	if (!output->earlier.inode)
		return;
	old = xasprintf("%s.old", output->path);
	print_notice("%s exists, and will be kept as %s%s", output->name, old,
		     access(old, F_OK) ? "" : ", which replaces the file of that name");
	free(old);
}

static int write_file(struct output_file *output, const json_t *file)
{
	char *text = xalloc(json_dumps(file, JSON_INDENT(1) | JSON_REAL_PRECISION(10)));
	int err = output_file_write(output, text, strlen(text));

	free(text);
	if (!err)
		err = output_file_write(output, "\n", 1);
	return err ? err : output_file_finish(output);
}

/* Returns the exit status. */
static int summarize(const unsigned int counts[VERDICTS])
{
	const char *separator = "";
	unsigned int i;

	for (i = 0; i < VERDICTS; i++) {
		if (!counts[i])
			continue;
		printf("%s%u %s", separator, counts[i], verdict_name(i));
		separator = ", ";
	}
	puts(".");
	fflush(stdout);
	if (counts[VERDICT_FAILED])
		return EXIT_FAILURE;
	if (counts[VERDICT_NOT_RUN] || counts[VERDICT_SPOILED] ||
	    !(counts[VERDICT_PASSED] + counts[VERDICT_MEASURED]))
		return EXIT_INCOMPLETE;
	return EXIT_SUCCESS;
}

static int check_gpus(struct suite *suite, const struct gpu_list *gpus, struct output_file *output)
{
	json_t *file = describe_machine(), *results = xalloc(json_array());
	int status = EXIT_FAILURE;
	uint32_t i;

	set_member(file, "duration_ns", count_to_json(suite->duration_ns));
	set_member(file, "gpus", results);
	for (i = 0; i < gpus->count && !suite->workload.interrupted; i++)
		suite_run(suite, &gpus->addresses[i], results);

	if (suite->workload.interrupted) {
		print_error("interrupted; no file is written");
	} else if (!json_array_size(results)) {
		print_error("there is no Intel GPU to check");
	} else {
		status = summarize(suite->counts);
		if (write_file(output, file))
			status = EXIT_FAILURE;
		else
			print_notice("wrote %s; please send it back, whatever the verdicts",
				     output->name);
	}
	json_decref(file);
	return status;
}

static int validate(struct validation *validation, char **environment)
{
	struct output_file output;
	int status = EXIT_FAILURE;
	struct gpu_list gpus;

	if (gpu_list_find(validation->devices, &gpus)) {
		print_error("%s", gputap_last_error());
		return EXIT_FAILURE;
	}
	if (!output_file_open_text(&output, validation->path)) {
		announce_earlier_file(&output);
		if (!workload_init(&validation->suite.workload, environment))
			status = check_gpus(&validation->suite, &gpus, &output);
		output_file_close(&output);
	}
	free(gpus.addresses);
	return status;
}

static int parse_output(const char *text, const char **path)
{
	if (!*text || !strcmp(text, "-"))
		return usage_error("-o needs a file name; standard output has the verdicts");
	*path = text;
	return 0;
}

int cmd_validate(int argc, char **argv)
{
	static const struct option options[] = {
		{ "device", required_argument, NULL, 'D' },
		{ "duration", required_argument, NULL, 'd' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct validation validation = { .suite.duration_ns = NSEC_PER_SEC,
					 .path = DEFAULT_OUTPUT };
	struct suite *suite = &validation.suite;
	/* Before getopt_long() changes the order of the arguments. */
	char **environment = user_environment(argv[argc - 1]);
	bool wants_help = false;
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":D:d:o:h", options, NULL)) != -1) {
		if (option == 'D')
			status = gpu_names_add(&validation.devices, optarg);
		else if (option == 'd')
			status = parse_time("-d", optarg, false, &suite->duration_ns);
		else if (option == 'M')
			status = parse_folder("--metrics", optarg, &suite->metrics_dir);
		else if (option == 'o')
			status = parse_output(optarg, &validation.path);
		else if (option == 'h')
			wants_help = true;
		else
			status = option_error(option, argv);
	}
	while (!status && optind < argc)
		status = suite_choose(suite, argv[optind++]);
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status)
		status = validate(&validation, environment);
	free(validation.devices);
	free(environment);
	return status;
}
