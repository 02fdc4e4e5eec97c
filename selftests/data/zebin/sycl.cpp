/* Kernels that inline code from the user's, SYCL's and the C++ library's files. */
#include <algorithm>
#include <sycl/sycl.hpp>

template <typename T> T blend(T a, T b)
{
	return sycl::sqrt(std::max(a, b)) + b;
}

/* Generic lambdas in a function template: demanglers disagree on these names. */
template <typename T> void scale(sycl::queue &queue, T *data)
{
	queue.parallel_for(sycl::nd_range<1>(64, 32), [=](auto item) {
		if constexpr (std::is_signed_v<T>)
			data[item.get_global_id(0)] *= 3;
		else
			data[item.get_global_id(0)] *= 5;
	});
}

int main()
{
	sycl::queue queue{ sycl::gpu_selector_v };
	float *data = sycl::malloc_host<float>(1024, queue);

	queue.parallel_for<class Smooth>(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) {
		size_t i = item.get_global_id(0);
		float sum = 0;

		for (int k = 0; k < (int)data[0]; k++)
			sum = blend(sum, data[i + k]);
		data[i] = sycl::reduce_over_group(item.get_sub_group(), sum, sycl::plus<>());
	});
	scale(queue, (int *)data);
	scale(queue, (unsigned int *)data);
	queue.wait();
}
