// SPDX-License-Identifier: MIT
/*
 * A SYCL program with a loop, a call, a graph and ESIMD. It knows nothing of gputap. A comment of
 * the form "in KERNEL" marks a line that must get samples in that kernel.
 */
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;
namespace graphs = sycl::ext::oneapi::experimental;

class Loop;
class Call;
class GraphNode;
class VectorSquare;
class VectorRoot;

constexpr int ROWS = 64, COLUMNS = 16, CELLS = ROWS * COLUMNS;

static void run_loop(sycl::queue &queue, float *cells, int columns)
{
	queue.parallel_for<Loop>(sycl::nd_range<1>(ROWS, 32), [=](sycl::nd_item<1> item) {
		float *row = cells + item.get_global_id(0) * columns;
		float sum = 0;

		for (int i = 0; i < columns; i++)
			sum += row[i]; /* in Loop */
		row[0] = sum;
	});
}

__attribute__((noinline)) static float polynomial(float x)
{
	return (x * x + 3) * x + 5; /* in Call */
}

static void run_call(sycl::queue &queue, float *cells)
{
	queue.single_task<Call>([=] {
		cells[0] = polynomial(cells[1]); /* in Call */
	});
}

static void submit_node(sycl::queue &queue, float *cells)
{
	queue.single_task<GraphNode>([=] {
		cells[2] = cells[3] * cells[4]; /* in GraphNode */
	});
}

static void run_graph(sycl::queue &queue, float *cells)
{
	/* SYCL has no graphs on OpenCL. */
	if (queue.get_backend() == sycl::backend::opencl)
		return submit_node(queue, cells);

	graphs::command_graph graph(queue);

	graph.begin_recording(queue);
	submit_node(queue, cells);
	graph.end_recording();

	auto executable = graph.finalize();

	for (int i = 0; i < 3; i++)
		queue.ext_oneapi_graph(executable).wait();
}

/* Two kernels, since the vector compiler writes their debug data in either order. */
static void run_esimd(sycl::queue &queue, float *cells)
{
	queue.single_task<VectorSquare>([=]() SYCL_ESIMD_KERNEL {
		auto row = esimd::block_load<float, COLUMNS>(cells); /* in VectorSquare */

		esimd::block_store<float, COLUMNS>(cells, row * row);
	});
	queue.single_task<VectorRoot>([=]() SYCL_ESIMD_KERNEL {
		auto row = esimd::block_load<float, COLUMNS>(cells); /* in VectorRoot */

		esimd::block_store<float, COLUMNS>(cells, esimd::sqrt(row));
	});
}

int main()
{
	sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order{});
	float *cells = sycl::malloc_device<float>(CELLS, queue);
	float *result = sycl::malloc_host<float>(CELLS, queue);

	result[0] = 0;
	queue.fill(cells, 1.0f, CELLS);
	run_loop(queue, cells, COLUMNS);
	run_call(queue, cells);
	run_graph(queue, cells);
	run_esimd(queue, cells);
	queue.copy(cells, result, CELLS).wait_and_throw();
	std::printf("%s: %g\n", queue.get_device().get_info<sycl::info::device::name>().c_str(),
		    result[0]);
	sycl::free(cells, queue);
	sycl::free(result, queue);
}
