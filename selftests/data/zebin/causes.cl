// SPDX-License-Identifier: MIT
/* A kernel for each cause of a scoreboard stall, and for each shape of control flow. */

kernel void chase(global const int *next, global const float *value, global float *out)
{
	int i = get_global_id(0);
	int j = next[i];

	out[i] = value[j];
}

kernel void list(global const int *next, global int *out, int n)
{
	int at = get_global_id(0);

#pragma nounroll
	for (int i = 0; i < n; i++)
		at = next[at];
	out[get_global_id(0)] = at;
}

kernel void tickets(global int *counters, global int *out)
{
	int i = get_global_id(0);
	int ticket = atomic_add(&counters[i], 2);

	out[i] = ticket * 3;
}

__attribute__((intel_reqd_sub_group_size(16)))
kernel void mirror(global float *data)
{
	local float tile[256];
	int i = get_local_id(0);

	tile[i] = data[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	data[get_global_id(0)] = tile[255 - i] * 2;
}

__attribute__((intel_reqd_sub_group_size(16)))
kernel void matrix(global const short8 *a, global const int8 *b, global float8 *c, int n)
{
	int i = get_global_id(0);
	float8 sum = 0;

#pragma nounroll
	for (int k = 0; k < n; k++)
		sum = intel_sub_group_f16_f16_matrix_mad_k16(a[i + k * n], b[i + k * n], sum);
	c[i] = sum;
}

kernel void roots(global float *data)
{
	int i = get_global_id(0);

	data[i] = native_sqrt(data[i]) + 1;
}

#define STEP(k) s = s * a[g + (i * 20 + k) * w] + 1;
#define STEPS(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3) STEP(k + 4)

/* It has more loads than there are tokens, so each token is taken several times. */
kernel void branches(global const float *a, global float *out, int n, int w)
{
	int g = get_global_id(0), i = n;
	float s = 0;

	STEPS(0) STEPS(5) STEPS(10) STEPS(15)
	for (i = 0; i < n; i++) {
		STEPS(0) STEPS(5)
		if (s > 3) {
			STEPS(10)
			if (s > 9)
				break;
		} else if (w & i) {
			out[g - i] = s;
			continue;
		}
		for (int j = 0; j < g; j++)
			s += a[j * w];
		out[g + i * w] = s;
	}
	STEPS(0) STEPS(5) STEPS(10)
	out[g] = s;
}

__attribute__((noinline)) float fetch(global const float *a, int i)
{
	return a[i] + a[i * 7];
}

kernel void calls(global const float *a, global float *out)
{
	int i = get_global_id(0);

	out[i] = fetch(a, i);
	out[i * 3] = fetch(a, i * 5) + a[i * 9];
}

__attribute__((intel_reqd_sub_group_size(32)))
kernel void spills(global float16 *data, int n)
{
	int i = get_global_id(0);
	float16 a = data[i], b = data[i + n], c = data[i + 2 * n], d = data[i + 3 * n];

#pragma nounroll
	for (int k = 0; k < n; k++) {
		a = a * b + c.s123456789abcdef0;
		b = b * c + d.s123456789abcdef0;
		c = c * d + a.s123456789abcdef0;
		d = d * a + b.s123456789abcdef0;
	}
	data[i] = a + b + c + d;
}
