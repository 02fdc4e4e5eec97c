/* A library with no kernel. */
float twice(float x)
{
	return x * 2;
}
