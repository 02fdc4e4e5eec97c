// SPDX-License-Identifier: MIT
/*
 * Usage: infer MODEL.xml
 * Has OpenVINO compile the model for the GPU and run it twice.
 */
#include <err.h>
#include <stddef.h>
#include <stdio.h>

/* From OpenVINO's C API. Its packages have no headers. */
struct ov_core;
struct ov_compiled_model;
struct ov_infer_request;

int ov_core_create(struct ov_core **core);
int ov_core_compile_model_from_file(const struct ov_core *core, const char *path,
				    const char *device, size_t nr_property_arguments,
				    struct ov_compiled_model **model, ...);
int ov_compiled_model_create_infer_request(const struct ov_compiled_model *model,
					   struct ov_infer_request **request);
int ov_infer_request_infer(struct ov_infer_request *request);
void ov_infer_request_free(struct ov_infer_request *request);
void ov_compiled_model_free(struct ov_compiled_model *model);
void ov_core_free(struct ov_core *core);
const char *ov_get_last_err_msg(void);

static void check(int status, const char *step)
{
	if (status)
		errx(1, "cannot %s: %s", step, ov_get_last_err_msg());
}

int main(int argc, char **argv)
{
	struct ov_infer_request *request;
	struct ov_compiled_model *model;
	struct ov_core *core;
	int i;

	if (argc != 2)
		errx(2, "usage: infer MODEL.xml");
	check(ov_core_create(&core), "start OpenVINO");
	check(ov_core_compile_model_from_file(core, argv[1], "GPU", 0, &model), "compile");
	check(ov_compiled_model_create_infer_request(model, &request), "make a request");
	for (i = 1; i <= 2; i++) {
		check(ov_infer_request_infer(request), "infer");
		printf("inference %d is done\n", i);
	}
	ov_infer_request_free(request);
	ov_compiled_model_free(model);
	ov_core_free(core);
	return 0;
}
