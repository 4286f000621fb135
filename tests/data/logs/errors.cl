#include "outer.h"

#define TWICE(x) ((x) + missing_in_macro)

kernel void k(global int *o)
{
	o[0] = undeclared;
    o[1] = TWICE(2);
    o[2] = helper(1, 2)
}
