#line 100 "template.in"
kernel void k(global int *o) { o[0] = first; }
#line 7
kernel void j(global int *o) { o[0] = second; }
