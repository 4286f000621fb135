/* C = A x B, for square matrices whose side n is a multiple of TILE.
 * A work-group makes one tile of C, and each of its items makes ROWS elements of a column. */
#define HEIGHT (TILE / ROWS)

kernel __attribute__((reqd_work_group_size(TILE, HEIGHT, 1))) void
matmul(global const float *a, global const float *b, global float *c, int n)
{
    local float tile_a[TILE][TILE];
    local float tile_b[TILE][TILE];
    const int x = get_local_id(0);
    const int y = get_local_id(1);
    const int column = get_group_id(0) * TILE + x;
    const int top = get_group_id(1) * TILE;
    float sum[ROWS] = {0};

    for (int start = 0; start < n; start += TILE) {
        for (int i = y; i < TILE; i += HEIGHT) {
            tile_a[i][x] = a[(top + i) * n + start + x];
            tile_b[i][x] = b[(start + i) * n + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < TILE; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                sum[r] += tile_a[y + r * HEIGHT][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < ROWS; r++)
        c[(top + y + r * HEIGHT) * n + column] = sum[r];
}
