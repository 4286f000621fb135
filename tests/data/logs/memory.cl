kernel void k(global int *o)
{
    local int big[1 << 20];
    big[o[0]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    o[0] = big[o[1]];
}
