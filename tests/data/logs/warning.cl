#warning mind this
kernel void k(global int *o) { o[0] = 1 / 0; }
