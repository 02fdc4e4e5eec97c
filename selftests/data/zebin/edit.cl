kernel void blend(global const float *a, global const int *index, global float *out, int count)
{
	const int id = get_global_id(0);
	float sum = 0;

	for (int i = 0; i < count; i++)
		sum += a[index[id + i]];
	sum = native_sqrt(sum);
	atomic_inc((global int *)index);
	sum = native_sin(sum) * count;
	out[id] = sum;
}
