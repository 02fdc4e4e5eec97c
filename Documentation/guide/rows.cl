kernel void row_sums(global const float *matrix, global float *sums, int width)
{
	global const float *row = matrix + get_global_id(0) * width;
	float sum = 0;

	for (int i = 0; i < width; i++)
		sum += row[i];
	sums[get_global_id(0)] = sum;
}
