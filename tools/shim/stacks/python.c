// SPDX-License-Identifier: MIT
/*
 * Python's frames, through the public functions that it has had since 3.9. They need the interpreter's
 * lock, the GIL. The shim never takes that: its holder may be waiting for a lock of the caller.
 */
#include "stacks.h"

static struct {
	int (*is_initialized)(void);
	void *(*running_thread)(void);
	void *(*this_thread)(void);
	void *(*error)(void);
	void (*clear_error)(void);
	void *(*thread_frame)(void *thread);
	void *(*frame_back)(void *frame);
	void *(*frame_code)(void *frame);
	int (*frame_line)(void *frame);
	void *(*intern)(const char *text);
	void *(*attribute)(void *object, void *name);
	const char *(*utf8)(void *string);
	void (*release)(void *object); /* accepts NULL */
	/* These two are NULL before 3.10. */
	int (*disable_collector)(void);
	int (*enable_collector)(void);
	const char *name_attribute;
	bool is_found;
} python;

#define find(member, name) (python.member = dlsym(RTLD_DEFAULT, name))

void python_attach(void)
{
	python.is_found = find(is_initialized, "Py_IsInitialized") &&
			  (find(running_thread, "PyThreadState_GetUnchecked") ||
			   find(running_thread, "_PyThreadState_UncheckedGet")) &&
			  find(this_thread, "PyGILState_GetThisThreadState") &&
			  find(error, "PyErr_Occurred") && find(clear_error, "PyErr_Clear") &&
			  find(thread_frame, "PyThreadState_GetFrame") &&
			  find(frame_back, "PyFrame_GetBack") &&
			  find(frame_code, "PyFrame_GetCode") &&
			  find(frame_line, "PyFrame_GetLineNumber") &&
			  find(intern, "PyUnicode_InternFromString") &&
			  find(attribute, "PyObject_GetAttr") && find(utf8, "PyUnicode_AsUTF8") &&
			  find(release, "Py_DecRef");
	find(disable_collector, "PyGC_Disable");
	find(enable_collector, "PyGC_Enable");
	/* A name with its class came in 3.11, as did this symbol. */
	python.name_attribute = dlsym(RTLD_DEFAULT, "Py_Version") ? "co_qualname" : "co_name";
	/* The program must not unload what these point to. */
	if (python.is_found)
		open_library_at(python.frame_back, RTLD_NODELETE);
}

const void *python_address(void)
{
	return python.frame_back;
}

/* It is valid as long as @code, which holds the string. */
static const char *text_of(void *code, void *name)
{
	void *string = name ? python.attribute(code, name) : NULL;
	const char *text = string ? python.utf8(string) : NULL;

	if (!text)
		python.clear_error();
	python.release(string);
	return text ?: "";
}

static void walk(void *thread, struct frame_buffer *buffer)
{
	void *function = python.intern(python.name_attribute), *file = python.intern("co_filename");
	void *frame = python.thread_frame(thread), *code, *back;

	for (; frame && !buffer->is_cut; frame = back) {
		const int line = python.frame_line(frame);

		code = python.frame_code(frame);
		frames_add(buffer, (struct log_frame){ .position = MAX(line, 0) },
			   text_of(code, function), text_of(code, file));
		python.release(code);
		back = python.frame_back(frame);
		python.release(frame);
	}
	python.release(frame);
	python.release(function);
	python.release(file);
	python.clear_error();
}

bool python_describe(struct frame_buffer *buffer)
{
	void *thread = python.is_found && python.is_initialized() ? python.this_thread() : NULL;
	bool was_collecting;

	if (!thread)
		return true;
	/* PyGILState_Check() would say yes to every thread of a program with several interpreters. */
	if (python.running_thread() != thread)
		return false;
	/* The walk could lose an exception that is under way. */
	if (python.error())
		return true;
	/* It allocates, which could start the collector, and so run the program's code in a launch. */
	was_collecting = python.disable_collector && python.disable_collector();
	walk(thread, buffer);
	if (was_collecting)
		python.enable_collector();
	return true;
}
