// SPDX-License-Identifier: MIT
/* Finds the kernel and the process of each sampled IP, from the code that can have run then. */
#include <string.h>

#include "profile/programs/programs.h"
#include "symbol/symbol.h"

#define FIRST_XE2_VERSION 2000

static bool is_same_code(const struct gputap_kernel *a, const struct gputap_kernel *b)
{
	return a->bytes == b->bytes && a->identity == b->identity;
}

/*
 * A capture with no heap bases does not have every unload. In it, a later load by the same process
 * at the same address implies one.
 */
static bool has_replaced(const struct mapping *later, const struct mapping *earlier)
{
	return earlier->member && !earlier->heap_base && earlier != later &&
	       earlier->member == later->member;
}

/* Notes that the samples of @symbol may also be those of the process of @candidate, if it has one. */
static void add_process(struct ip_symbol *symbol, const struct ip_symbol *candidate)
{
	if (!candidate->process)
		return;
	if (symbol->process && symbol->process != candidate->process)
		symbol->has_several_processes = true;
	symbol->process = candidate->process;
	symbol->may_be_wanted |= candidate->may_be_wanted;
	phase_join(&symbol->phase, candidate->phase);
}

/*
 * Updates @symbol with another kernel that covers its IP. Candidates come from the latest load to
 * the earliest. The code of @main_process, which was busy nearly alone, wins over that of others.
 * Else two different kernels make the IP ambiguous.
 */
static void merge_candidate(struct ip_symbol *symbol, const struct ip_symbol *candidate,
			    const struct process *main_process)
{
	const bool has_main = main_process && symbol->process == main_process;
	const bool is_main = main_process && candidate->process == main_process;

	if (!symbol->mapping || (is_main && !has_main)) {
		*symbol = *candidate;
		return;
	}
	if ((has_main && !is_main && candidate->process) ||
	    has_replaced(symbol->mapping, candidate->mapping))
		return;

	add_process(symbol, candidate);
	if (symbol->ambiguous)
		return;
	if (symbol->base != candidate->base || !is_same_code(symbol->kernel, candidate->kernel)) {
		symbol->kernel = NULL;
		symbol->base = 0;
		symbol->ambiguous = true;
	} else if (candidate->kernel->has_lines && !symbol->kernel->has_lines) {
		symbol->kernel = candidate->kernel;
	}
}

/* Whether the launch counts of its module show that @kernel did not run. */
static bool was_never_launched(const struct mapping *mapping, const struct gputap_kernel *kernel)
{
	const struct code_section *section = to_kernel(kernel)->section;
	const struct member *member = mapping->member;

	if (!member || !map_count(&mapping->launched))
		return false;
	/* A capture has the counts of its own time only, and the last of them are at its end. */
	if (member->capture->is_truncated || mapping->first_launch_ns < member->capture->from_ns)
		return false;
	/* A function that kernels share is called, and not launched. */
	if (!section || strcmp(section->name, kernel->name) != 0)
		return false;
	return !set_has(&mapping->launched, kernel->name) &&
	       !set_has(&member->launched, kernel->name);
}

/* For a kernel that was loaded without lines, the same code with lines in a binary of the user's. */
static const struct gputap_kernel *with_lines(const struct programs *programs,
					      const struct gputap_kernel *kernel)
{
	const struct gputap_kernel *other;
	struct mapping *const *mapping;
	size_t i;

	if (kernel->has_lines)
		return kernel;
	vector_for_each(mapping, &programs->user_mappings)
		for (i = 0; (other = gputap_binary_kernel((*mapping)->binary, i)); i++)
			if (other->has_lines && is_same_code(kernel, other))
				return other;
	return kernel;
}

/* The arguments of resolve_ips(). */
struct resolver {
	struct programs *programs;
	const struct slice_context *context;
	const struct verdict *verdict;
	const struct gputap_stall_row *rows;
	size_t count;
	struct ip_symbol *symbols;
	uint64_t busy_stamp; /* of the processes in verdict->busy */
	/* The process or processes that contend with launched code whose binary is unknown. */
	struct ip_symbol unknown_code;
};

static size_t count_rows_below(const struct resolver *resolver, uint64_t ip)
{
	size_t low = 0, high = resolver->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (resolver->rows[middle].ip < ip)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Makes @candidate, loaded at @address, a possible kernel of each sampled IP inside it. */
static void resolve_range(const struct resolver *resolver, struct ip_symbol candidate,
			  uint64_t address)
{
	const uint64_t first_ip = address / SLOT_BYTES;
	const uint64_t end_ip = first_ip + howmany(candidate.kernel->bytes, SLOT_BYTES);
	const size_t end = count_rows_below(resolver, end_ip);
	size_t i = count_rows_below(resolver, first_ip);

	if (i == end || was_never_launched(candidate.mapping, candidate.kernel))
		return;
	candidate.kernel = with_lines(resolver->programs, candidate.kernel);
	for (; i < end; i++)
		merge_candidate(&resolver->symbols[i], &candidate, resolver->verdict->process);
}

/* An archive from the compiler has the same kernels for several GPUs. */
static bool is_for_another_gpu(const struct gputap_kernel *kernel, enum gputap_layout layout)
{
	const uint32_t version = kernel->graphics_version;

	return !kernel->loaded && version &&
	       (version < FIRST_XE2_VERSION) != (layout == GPUTAP_LAYOUT_PVC);
}

/* What is known of the samples of @process, apart from their code. */
static struct ip_symbol symbol_of(struct programs *programs, struct process *process)
{
	return (struct ip_symbol){ .process = process,
				   .phase = phase_of(programs, process),
				   .may_be_wanted = process->is_wanted };
}

static struct ip_symbol symbol_of_mapping(struct programs *programs, const struct mapping *mapping)
{
	const struct member *member = mapping->member, *whole;
	struct ip_symbol symbol = {};

	if (member)
		symbol = symbol_of(programs, member->process);
	if (member && !member->process->is_introduced) {
		whole = map_find(&member->capture->members, &(uint32_t){ 0 }, sizeof(uint32_t));
		if (whole)
			symbol.phase = phase_of(programs, whole->process);
	}
	symbol.mapping = mapping;
	return symbol;
}

/* Offers those kernels of @mapping whose index is from @first up to @end. */
static void resolve_mapping(const struct resolver *resolver, const struct mapping *mapping,
			    size_t first, size_t end)
{
	const enum gputap_layout layout = resolver->context->stream->layout;
	struct ip_symbol candidate = symbol_of_mapping(resolver->programs, mapping);
	size_t i;

	for (i = first; i < end && (candidate.kernel = gputap_binary_kernel(mapping->binary, i));
	     i++) {
		if (is_for_another_gpu(candidate.kernel, layout))
			continue;
		candidate.base = ip_in_bytes(layout, mapping, candidate.kernel->address);
		resolve_range(resolver, candidate, candidate.base);
		/* The hardware may also report the address with bit 47 repeated above it. */
		if (layout == GPUTAP_LAYOUT_XE3P && candidate.base >> 47)
			resolve_range(resolver, candidate, candidate.base | ~address_mask(layout));
	}
}

static bool may_have_run(const struct resolver *resolver, const struct mapping *mapping)
{
	if (resolver->verdict->is_watched &&
	    mapping->member->process->busy_stamp != resolver->busy_stamp)
		return false;
	if (mapping->heap_base && mapping->first_launch_ns >= resolver->context->to_ns)
		return false;
	return mapping_is_live(mapping, resolver->context);
}

static void resolve_loaded(const struct resolver *resolver, const struct code_index *index)
{
	const struct slice_context *context = resolver->context;
	struct resolver of_page = *resolver;
	const struct code_span *item;
	size_t first;

	for (first = 0; first < resolver->count; first += of_page.count) {
		const uint64_t ip = resolver->rows[first].ip;
		const struct vector *list = code_index_find(index, ip);

		of_page.rows = resolver->rows + first;
		of_page.symbols = resolver->symbols + first;
		of_page.count = 1;
		while (first + of_page.count < resolver->count &&
		       of_page.rows[of_page.count].ip >> PAGE_IP_BITS == ip >> PAGE_IP_BITS)
			of_page.count++;
		if (!list)
			continue;
		spans_for_each(item, list, context->from_ns, context->to_ns)
			if (may_have_run(resolver, item->mapping))
				resolve_mapping(&of_page, item->mapping, item->first_kernel,
						item->end_kernel);
	}
}

static void add_unknown_code(struct resolver *resolver, const struct mapping *mapping)
{
	const struct ip_symbol owner = { .process = mapping->member->process, .phase.name = "" };
	const struct process *main_process = resolver->verdict->process;

	if (may_have_run(resolver, mapping) && (!main_process || owner.process == main_process))
		add_process(&resolver->unknown_code, &owner);
}

/* Whether a process other than that of @symbol has unknown code, which may lie at its IP too. */
static bool may_be_unknown_code(const struct resolver *resolver, const struct ip_symbol *symbol)
{
	const struct ip_symbol *unknown = &resolver->unknown_code;

	return unknown->process && symbol->process &&
	       (unknown->has_several_processes || symbol->has_several_processes ||
		unknown->process != symbol->process);
}

static void resolve_latest_first(const struct resolver *resolver, const struct vector *list)
{
	struct mapping *const *mappings = vector_items(list);
	size_t i = vector_count(list);

	while (i--)
		resolve_mapping(resolver, mappings[i], 0, SIZE_MAX);
}

static void add_processes(struct ip_symbol *symbol, struct programs *programs,
			  const struct vector *processes)
{
	struct process *const *process;

	vector_for_each(process, processes) {
		const struct ip_symbol candidate = symbol_of(programs, *process);

		add_process(symbol, &candidate);
	}
}

/* What the verdict alone says of a sample. */
static struct ip_symbol symbol_of_verdict(const struct resolver *resolver)
{
	const struct slice_context *context = resolver->context;
	const struct verdict *verdict = resolver->verdict;
	struct ip_symbol symbol = {};
	struct phase logged_phase;

	if (verdict->process)
		return symbol_of(resolver->programs, verdict->process);
	if (!verdict->is_watched) {
		symbol.phase = phase_of_device(resolver->programs, context->capture->machine,
					       context->stream->device.text);
		symbol.may_be_wanted = true;
		return symbol;
	}

	add_processes(&symbol, resolver->programs, &verdict->busy);
	if (!symbol.phase.name)
		symbol.phase = (struct phase){
			.name = "", .is_wanted = programs_want_phase(resolver->programs, "")
		};
	logged_phase = symbol.phase;
	add_processes(&symbol, resolver->programs, &verdict->unlogged);
	/* A process with no log has no phases, so it does not make that of the others unsure. */
	symbol.phase = logged_phase;
	symbol.process = NULL;
	return symbol;
}

/* Completes the symbol of an IP, after all candidates. @fallback is from symbol_of_verdict(). */
static void settle(const struct resolver *resolver, struct ip_symbol *symbol,
		   const struct ip_symbol *fallback)
{
	const struct verdict *verdict = resolver->verdict;

	symbol->attribution = verdict->attribution;
	symbol->lacks_sight = !verdict->is_watched && resolver->context->capture->could_watch;
	if (verdict->attribution == GPUTAP_ATTRIBUTION_ADDRESS && !verdict->process &&
	    (!symbol->mapping || (symbol->ambiguous && symbol->has_several_processes)))
		symbol->attribution = GPUTAP_ATTRIBUTION_CONTENDED;
	if (verdict->attribution == GPUTAP_ATTRIBUTION_ADDRESS &&
	    may_be_unknown_code(resolver, symbol))
		symbol->attribution = GPUTAP_ATTRIBUTION_CONTENDED;
	/* Only the user can say what code a process with no log has, and nothing can check that. */
	if (verdict->attribution == GPUTAP_ATTRIBUTION_OTHER && symbol->mapping)
		symbol->attribution = verdict->process ? GPUTAP_ATTRIBUTION_UNKNOWN :
							 GPUTAP_ATTRIBUTION_CONTENDED;

	if (!symbol->process) {
		symbol->process = fallback->process;
		symbol->has_several_processes = fallback->has_several_processes;
		symbol->phase = fallback->phase;
		symbol->may_be_wanted = fallback->may_be_wanted;
	}
	if (symbol->has_several_processes || (symbol->process && !symbol->process->is_introduced))
		symbol->process = NULL;
}

int resolve_ips(struct programs *programs, const struct slice_context *context,
		const struct verdict *verdict, const struct gputap_stall_row *rows, size_t count,
		struct ip_symbol *symbols)
{
	struct machine *machine = context->capture->machine;
	struct resolver resolver = {
		programs, context, verdict, rows, count, symbols, .busy_stamp = ++programs->serial
	};
	const struct mapping_span *item;
	struct process *const *process;
	const struct code_index *index;
	struct ip_symbol fallback;
	size_t i;
	const int err = code_index_get(machine, context->stream->layout, &index);

	if (err)
		return err;
	phases_set_time(programs, context->from_ns, context->to_ns);
	fallback = symbol_of_verdict(&resolver);
	vector_for_each(process, &verdict->busy)
		(*process)->busy_stamp = resolver.busy_stamp;

	memset(symbols, 0, count * sizeof(*symbols));
	spans_for_each(item, &machine->unknown_mappings, context->from_ns, context->to_ns)
		add_unknown_code(&resolver, item->mapping);
	resolve_loaded(&resolver, index);
	resolve_latest_first(&resolver, &context->capture->imported_mappings);
	resolve_latest_first(&resolver, &programs->user_mappings);
	for (i = 0; i < count; i++)
		settle(&resolver, &symbols[i], &fallback);
	return 0;
}
