int nowhere(int);
kernel void k(global int *o) { o[0] = nowhere(1); }
