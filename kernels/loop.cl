/* Item i adds up count[i] elements of src, from start[i] on. After the last of its `length`
 * elements comes the first again. */
kernel void loop(global int *out, global const int *src, uint length, global const uint *start,
                 global const uint *count)
{
    const size_t i = get_global_id(0);
    uint at = start[i] % length;
    int sum = 0;
    for (uint left = count[i]; left > 0; left--) {
        sum += src[at];
        at = at + 1 == length ? 0 : at + 1;
    }
    out[i] = sum;
}
