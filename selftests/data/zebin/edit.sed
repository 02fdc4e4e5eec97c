1i // Two new lines at the top,\n// an edited loop, a line that is gone, and one that is new.
7s/a\[index\[id + i\]\]/a[index[id + i]] * a[i]/
9d
10a\\tbarrier(CLK_GLOBAL_MEM_FENCE);
