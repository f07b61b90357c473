/* The inner loops of the robust solver. Twins: the methods of reference.NumpyKernels.
 *
 * A plane is one long row of `size` floats, `width` to an image row, with `first` floats of guard at each
 * end that stay zero. Except in `sample` and `back_project`, a work-item handles one VECTOR of pixels
 * between the guards. `steps` are the flat offsets from a pixel to the other ends of its links.
 *
 * Defines: LANES (4 or 16 floats a vector), TILE (pixels a side that one work-item back-projects).
 */
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define VECTOR JOIN(float, LANES)

#ifdef __clang__ /* PoCL's vload and vstore are calls that it does not always inline */
typedef VECTOR loose_vector __attribute__((aligned(4)));
typedef float4 loose_float4 __attribute__((aligned(4)));
#define LOAD(p) (*(global const loose_vector *)(p))
#define STORE(p, v) (*(global loose_vector *)(p) = (v))
#define LOAD4(space, p) (*(space const loose_float4 *)(p))
#define STORE4(p, v) (*(private loose_float4 *)(p) = (v))
#else
#define LOAD(p) JOIN(vload, LANES)(0, p)
#define STORE(p, v) JOIN(vstore, LANES)(v, 0, p)
#define LOAD4(space, p) vload4(0, p)
#define STORE4(p, v) vstore4(v, 0, p)
#endif

#define PLANE int width, int first, int size
#define PIXELS_OR_RETURN(i)                          \
    const int i = first + LANES * get_global_id(0); \
    if (i >= size - first) return

kernel void correlate(PLANE, global const float *source, global const float *taps, int rows, int cols,
                      global float *out) {
    PIXELS_OR_RETURN(i);
    source += i - rows / 2 * width - cols / 2;
    VECTOR total = 0;
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < cols; col++) total += taps[row * cols + col] * LOAD(source + row * width + col);
    STORE(out + i, total);
}

static int round_down(float x) {
    const int whole = (int)x;
    return whole - (whole > x);
}

static int within(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

static float4 spline_weights(float t) {
    const float4 cubic = (float4)(-1, 3, -3, 1) / 6, square = (float4)(3, -6, 3, 0) / 6;
    const float4 linear = (float4)(-3, 0, 3, 0) / 6, constant_term = (float4)(1, 4, 1, 0) / 6;
    return ((cubic * t + square) * t + linear) * t + constant_term;
}

/* Where a frame's pixel (0, 0) lies on the plane, and the steps to its next row and its next column. */
typedef struct {
    float y, x, y_per_row, x_per_row, y_per_col, x_per_col;
} Lattice;

/* The 4 x 4 spline coefficients that frame pixel (row, col) reads. */
typedef struct {
    int top, left;
    float4 down, across;
} Footprint;

static Footprint footprint(Lattice place, int row, int col) {
    const float y = place.y + place.y_per_row * row + place.y_per_col * col;
    const float x = place.x + place.x_per_col * col + place.x_per_row * row;
    const int top = round_down(y), left = round_down(x);
    const Footprint found = {top - 1, left - 1, spline_weights(y - top), spline_weights(x - left)};
    return found;
}

static float interpolate(global const float *corner, int width, Footprint at) {
    const float4 sum = at.across * (at.down.x * LOAD4(global, corner) + at.down.y * LOAD4(global, corner + width) +
                                    at.down.z * LOAD4(global, corner + 2 * width) +
                                    at.down.w * LOAD4(global, corner + 3 * width));
    return (sum.x + sum.z) + (sum.y + sum.w);
}

/* One work-item per RUN pixels of a frame's row. Footprints that leave the plane are moved onto it. */
#define RUN (LANES * LANES / 4)
kernel void sample(PLANE, global const float *plane, global const Lattice *placement, int rows, int cols,
                   global float *out) {
    const int start = RUN * get_global_id(0), row = get_global_id(1), frame = get_global_id(2);
    if (row >= rows) return;
    const Lattice place = placement[frame];
    const int lowest = size / width - 4, stop = within(start + RUN, 0, cols);
    const int whole_stride = (int)place.x_per_col;
    const bool only_shifted = place.y_per_col == 0 && place.x_per_col == whole_stride;
    Footprint at = footprint(place, row, start);
    for (int col = start; col < stop; col++, at.left += whole_stride) {
        if (!only_shifted) at = footprint(place, row, col);
        const int corner = within(at.top, 0, lowest) * width + within(at.left, 0, width - 4);
        out[((size_t)frame * rows + row) * cols + col] = interpolate(plane + corner, width, at);
    }
}

/* One work-item per TILE x TILE pixels of `out`. It visits every frame pixel whose footprint touches its
 * tile, so that no two work-items write to one place. `observed` may be null. The weight of a pixel whose
 * footprint leaves the plane must be zero.
 */
#define PADDED (TILE + 8)
kernel void back_project(PLANE, global const float *plane, global const Lattice *placement, int frames, int rows,
                         int cols, global const float *weights, global const float *observed, global float *out) {
    const int left = TILE * get_global_id(0), top = first / width + TILE * get_global_id(1);
    const int right = within(left + TILE, 0, width), bottom = within(top + TILE, 0, (size - first) / width);
    if (left >= right || top >= bottom) return;
    float sums[PADDED * PADDED];
    for (int k = 0; k < PADDED * PADDED; k++) sums[k] = 0;

    for (int frame = 0; frame < frames; frame++) {
        const Lattice place = placement[frame];
        /* The tile's bounding box in the frame, by the inverse of the lattice's matrix. */
        const float area = place.y_per_row * place.x_per_col - place.y_per_col * place.x_per_row;
        const float4 inverse = (float4)(place.x_per_col, -place.y_per_col, -place.x_per_row, place.y_per_row) / area;
        const float4 reach = (TILE / 2 + 1.51f) * (inverse < 0 ? -inverse : inverse);
        const float y = top + TILE / 2 - 0.5f - place.y, x = left + TILE / 2 - 0.5f - place.x;
        const float middle_row = inverse.x * y + inverse.y * x, middle_col = inverse.z * y + inverse.w * x;
        const int row_start = within(round_down(middle_row - reach.x - reach.y) + 1, 0, rows);
        const int row_stop = within(round_down(middle_row + reach.x + reach.y) + 1, 0, rows);
        const int col_start = within(round_down(middle_col - reach.z - reach.w) + 1, 0, cols);
        const int col_stop = within(round_down(middle_col + reach.z + reach.w) + 1, 0, cols);
        const int whole_stride = (int)place.y_per_row;
        const bool only_shifted = place.x_per_row == 0 && place.y_per_row == whole_stride;

        /* Down each column twice, every second row, so that no sum waits for the one before it. */
        for (int pass = 2 * col_start; pass < 2 * col_stop; pass++) {
            const int col = pass >> 1, first_row = row_start + (pass & 1);
            Footprint at = footprint(place, first_row, col);
            size_t pixel = ((size_t)frame * rows + first_row) * cols + col;
            for (int row = first_row; row < row_stop; row += 2, pixel += 2 * cols, at.top += 2 * whole_stride) {
                if (!only_shifted) at = footprint(place, row, col);
                const uint down = at.top - top + 3, across = at.left - left + 3;
                if (down >= bottom - top + 3 || across >= TILE + 3) continue;
                const float seen = interpolate(plane + at.top * width + at.left, width, at);
                const float4 line = at.across * (weights[pixel] * (observed ? seen - observed[pixel] : seen));
                float *sum = sums + down * PADDED + across;
                STORE4(sum, LOAD4(private, sum) + at.down.x * line);
                STORE4(sum + PADDED, LOAD4(private, sum + PADDED) + at.down.y * line);
                STORE4(sum + 2 * PADDED, LOAD4(private, sum + 2 * PADDED) + at.down.z * line);
                STORE4(sum + 3 * PADDED, LOAD4(private, sum + 3 * PADDED) + at.down.w * line);
            }
        }
    }
    for (int row = top; row < bottom; row++)
        for (int col = left; col < right; col++)
            out[row * width + col] = sums[(row - top + 3) * PADDED + col - left + 3];
}

static VECTOR row_distance(global const float *here, int step) {
    const VECTOR a = LOAD(here - 2) - LOAD(here + step - 2), b = LOAD(here - 1) - LOAD(here + step - 1);
    const VECTOR c = LOAD(here) - LOAD(here + step);
    const VECTOR d = LOAD(here + 1) - LOAD(here + step + 1), e = LOAD(here + 2) - LOAD(here + step + 2);
    return (a * a + e * e) + 4 * (b * b + d * d) + 6 * c * c;
}

/* One work-item per link, VECTOR of columns and STRIP of rows, down which it reuses the rows' distances. */
#define STRIP 16
kernel void compare_patches(PLANE, global const float *image, global const int *steps, float floor_,
                            global float *out) {
    const int col = LANES * get_global_id(0), link = get_global_id(2), step = steps[link];
    const int start = first + STRIP * width * get_global_id(1) + col;
    const int stop = within(start + STRIP * width, 0, size - first);
    if (col >= width || start >= stop) return;
    VECTOR a = row_distance(image + start - 2 * width, step), b = row_distance(image + start - width, step);
    VECTOR c = row_distance(image + start, step), d = row_distance(image + start + width, step);
    for (int i = start; i < stop; i += width) {
        const VECTOR e = row_distance(image + i + 2 * width, step);
        STORE(out + link * size + i, floor_ / (floor_ + ((a + e) + 4 * (b + d) + 6 * c) * (1.0f / 256)) + 1e-7f);
        a = b, b = c, c = d, d = e;
    }
}

kernel void sum_links(PLANE, global const float *links, global const int *steps, int count, int cubed,
                      global float *out) {
    PIXELS_OR_RETURN(i);
    VECTOR total = 0;
    for (int link = 0; link < count; link++, links += size) {
        const VECTOR from = LOAD(links + i), to = LOAD(links + i - steps[link]);
        total += cubed ? from * from * from + to * to * to : from + to;
    }
    STORE(out + i, total);
}

kernel void weigh_links(PLANE, global float *links, global const int *steps, int count,
                        global const float *totals, float strength, global const float *nearest, int nearest_count) {
    PIXELS_OR_RETURN(i);
    const VECTOR share = strength / LOAD(totals + i);
    for (int link = 0; link < count; link++, links += size) {
        const VECTOR other = LOAD(totals + i + steps[link]), likeness = LOAD(links + i), square = likeness * likeness;
        const VECTOR weight = square * square * (share + (other > 0 ? strength / other : 0));
        STORE(links + i, link < nearest_count ? weight + LOAD(nearest + link * size + i) : weight);
    }
}

/* One work-item per BATCH vectors, whose two dot products it leaves in `products` for the host to add. */
#define BATCH 8
kernel void add_prior(PLANE, global const float *image, global const float *links, global const int *steps,
                      int count, float ridge, global const float *residual, global float *out,
                      global float2 *products) {
    const int start = first + BATCH * LANES * get_global_id(0);
    const int stop = within(start + BATCH * LANES, 0, size - first);
    if (start >= stop) return;
    /* The last batch repeats its last vector, so that all loops have a fixed length and stay in registers. */
    int index[BATCH];
    VECTOR here[BATCH], total[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
        index[k] = within(start + k * LANES, 0, stop - LANES);
        here[k] = LOAD(image + index[k]);
        total[k] = LOAD(out + index[k]) + ridge * here[k];
    }
    for (int link = 0; link < count; link++, links += size) {
        const int step = steps[link];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            total[k] += LOAD(links + index[k]) * (here[k] - LOAD(image + step + index[k])) +
                        LOAD(links - step + index[k]) * (here[k] - LOAD(image - step + index[k]));
    }
    VECTOR with_residual = 0, with_total = 0;
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        if (start + k * LANES < stop) {
            STORE(out + index[k], total[k]);
            with_residual += here[k] * LOAD(residual + index[k]);
            with_total += here[k] * total[k];
        }
    float2 sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += (float2)(((float *)&with_residual)[lane], ((float *)&with_total)[lane]);
    products[get_global_id(0)] = sum;
}

kernel void advance(PLANE, global float *image, global float *residual, global float *scaled,
                    global const float *pushed, global float *direction, global float *pushed_direction,
                    global const float *prior_diagonal, global const float *data_diagonal, float length_, float keep) {
    PIXELS_OR_RETURN(i);
    const VECTOR heading = keep * LOAD(direction + i) + LOAD(scaled + i);
    const VECTOR push = keep * LOAD(pushed_direction + i) + LOAD(pushed + i);
    const VECTOR left_over = LOAD(residual + i) - length_ * push, degree = LOAD(prior_diagonal + i);
    STORE(direction + i, heading);
    STORE(pushed_direction + i, push);
    STORE(image + i, LOAD(image + i) + length_ * heading);
    STORE(residual + i, left_over);
    STORE(scaled + i, left_over / ((degree < 0 ? -degree : degree) + LOAD(data_diagonal + i)));
}
