/* What all the upscaler's kernels share.
 *
 * A work-item computes a block: 16 neighbouring pixels of a row, as one vector. get_global_id(0) counts
 * blocks. A plane's rows hold a whole number of blocks (its pitch), and the surplus pixels mean nothing.
 * No work-item reads what another one writes, so there are no barriers and no local memory.
 */
#define LANES 16

/* PoCL makes slow code of the built-ins vload, abs and fabs in an inner loop. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LOAD(type, lanes, pointer) \
    (((const global struct __attribute__((packed)) { type##lanes value; } *)(pointer))->value)
#else
#define LOAD(type, lanes, pointer) vload##lanes(0, pointer)
#endif

#if defined(__clang__) && __clang_major__ >= 14 && (defined(__x86_64__) || defined(__aarch64__))
#define MAGNITUDE(x) __builtin_elementwise_abs(x)
#else
#define MAGNITUDE(x) max(x, -(x))
#endif

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

/* The block that starts at (row, col), which may lie beyond the border: there the edge repeats. */
static float16 block_at(const global float *plane, int rows, int cols, int row, int col)
{
    const global float *line = plane + CLAMP(row, 0, rows - 1) * ((cols + LANES - 1) / LANES * LANES);
    if (col >= 0 && col + LANES <= cols) return LOAD(float, 16, line + col);
    float pixels[LANES];
    for (int lane = 0; lane < LANES; lane++) pixels[lane] = line[CLAMP(col + lane, 0, cols - 1)];
    return vload16(0, pixels);
}

/* Ends the work-items beyond the plane that is written, and names this one's place in it. */
#define THIS_BLOCK(height) \
    const int block = get_global_id(0), row = get_global_id(1) * (height); \
    if (block >= blocks || row >= rows) return; \
    const int at = row * blocks + block
