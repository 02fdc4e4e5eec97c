/* The debug data of these kernels does not have their symbols. */
template <typename T> void scale(T *data)
{
#pragma omp target teams distribute parallel for map(data[0:64])
	for (int i = 0; i < 64; i++)
		data[i] *= 5;
}

int main()
{
	float reals[64] = {};
	int whole[64] = {};

#pragma omp target teams distribute parallel for map(reals)
	for (int i = 0; i < 64; i++)
		reals[i] *= 3;
#pragma omp target teams distribute parallel for map(reals)
	for (int i = 0; i < 64; i++)
		reals[i] *= 7;
	scale(reals);
	scale(whole);
}
