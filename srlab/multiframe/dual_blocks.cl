/* Solves alias blocks in their dual form. Twin: blocks.Blocks.solve.
 *
 * A vector holds one entry of 8 blocks, and a work-item solves RUN such vectors and leaves the sums of a
 * blocks.Fit in `sums`. The sensor is never stored: its entry for alias (a, b) is the product of the
 * responses down and across. Defines: MOST_FRAMES, RUN.
 */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double8 re, im;
} Complex;

#define GATHER(from, at) \
    (double8)((from)[at.s0], (from)[at.s1], (from)[at.s2], (from)[at.s3], \
              (from)[at.s4], (from)[at.s5], (from)[at.s6], (from)[at.s7])
#define GATHER_COMPLEX(from, at) ((Complex){GATHER(from, at), GATHER((from) + 1, at)})
#define TIMES(a, b) ((Complex){(a).re * (b).re - (a).im * (b).im, (a).re * (b).im + (a).im * (b).re})
#define ADD_TIMES(sum, a, b) \
    ((sum).re = (sum).re + (a).re * (b).re - (a).im * (b).im, (sum).im = (sum).im + (a).re * (b).im + (a).im * (b).re)
#define ADD_TIMES_CONJUGATE(sum, a, b) \
    ((sum).re = (sum).re + (a).re * (b).re + (a).im * (b).im, (sum).im = (sum).im + (a).im * (b).re - (a).re * (b).im)
#define SCALED(a, factor) ((Complex){(a).re * (factor), (a).im * (factor)})
#define ENERGY(a) ((a).re * (a).re + (a).im * (a).im)
#define ZERO ((Complex){0, 0})
#define LOWER(i, j) ((i) * ((i) + 1) / 2 + (j))

static double total(double8 v) { return ((v.s0 + v.s4) + (v.s1 + v.s5)) + ((v.s2 + v.s6) + (v.s3 + v.s7)); }

/* `down` and `across` are (frames, scale, frequencies) complex, `places` (2, blocks) indices into them,
 * `spread` (blocks, aliases) the prior variance times alpha, `data` (blocks, frames, channels) complex, and
 * `pulls` (blocks, aliases, channels) complex, the sensor's transpose applied to K^-1 data. `noise` has
 * each frame's variance and then 1 / alpha. `pulls` may be null. `blocks` is a multiple of 8; the padding
 * has no multiplicity.
 */
kernel void solve_dual(int blocks, int frames, int scale, int channels, int rows, int cols, global const double *down,
                       global const double *across, global const int *places, global const double *spread,
                       global const double *multiplicity, global const double *data,
                       global const double *noise, global double *sums, global double *pulls) {
    const int aliases = scale * scale, entries = LOWER(frames, 0);
    Complex matrix[LOWER(MOST_FRAMES, 0)], line[MOST_FRAMES], pull[MOST_FRAMES], sideways[8 * MOST_FRAMES];
    double8 log_determinant = 0, surprise = 0, misfit[MOST_FRAMES], freedom[MOST_FRAMES];
    double8 coupling[LOWER(MOST_FRAMES, 0)];
    for (int i = 0; i < frames; i++) misfit[i] = freedom[i] = 0;
    for (int k = 0; k < entries; k++) coupling[k] = 0;

    const int start = 8 * RUN * get_global_id(0);
    for (int first = start; first < start + 8 * RUN && first < blocks; first += 8) {
        const int8 block = first + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
        const int8 row = 2 * vload8(0, places + first), col = 2 * vload8(0, places + blocks + first);
        const int8 first_alias = block * aliases, first_datum = block * (2 * frames * channels);
        const double8 copies = GATHER(multiplicity, block);
        for (int k = 0; k < frames * scale; k++) sideways[k] = GATHER_COMPLEX(across + 2 * k * cols, col);

        /* K, the covariance of the data: its lower triangle. */
        for (int k = 0; k < entries; k++) matrix[k] = ZERO;
        for (int i = 0; i < frames; i++) matrix[LOWER(i, i)].re = noise[i];
        for (int a = 0; a < scale; a++) {
            for (int i = 0; i < frames; i++) pull[i] = GATHER_COMPLEX(down + 2 * (i * scale + a) * rows, row);
            for (int b = 0; b < scale; b++) {
                const double8 variance = GATHER(spread + a * scale + b, first_alias) * noise[frames];
                for (int i = 0, k = 0; i < frames; i++) {
                    line[i] = TIMES(pull[i], sideways[i * scale + b]);
                    const Complex weighted = SCALED(line[i], variance);
                    for (int j = 0; j <= i; j++, k++) ADD_TIMES_CONJUGATE(matrix[k], weighted, line[j]);
                }
            }
        }

        /* Sweeping each pivot in turn (Goodnight 1979) leaves minus the inverse. */
        for (int p = 0; p < frames; p++) {
            const double8 pivot = matrix[LOWER(p, p)].re, reciprocal = 1 / pivot;
            log_determinant += copies * log(pivot);
            for (int i = 0; i < p; i++) line[i] = (Complex){matrix[LOWER(p, i)].re, -matrix[LOWER(p, i)].im};
            for (int i = p; i < frames; i++) line[i] = matrix[LOWER(i, p)];
            for (int i = 0, k = 0; i < frames; i++) {
                const Complex factor = SCALED(line[i], -reciprocal);
                for (int j = 0; j <= i; j++, k++) ADD_TIMES_CONJUGATE(matrix[k], factor, line[j]);
            }
            for (int i = 0; i < p; i++)
                matrix[LOWER(p, i)] = (Complex){line[i].re * reciprocal, -line[i].im * reciprocal};
            for (int i = p + 1; i < frames; i++) matrix[LOWER(i, p)] = SCALED(line[i], reciprocal);
            matrix[LOWER(p, p)] = (Complex){-reciprocal, 0};
        }
        for (int i = 0; i < frames; i++) freedom[i] -= copies * matrix[LOWER(i, i)].re;

        for (int channel = 0; channel < channels; channel++) {
            for (int i = 0; i < frames; i++) {
                const Complex datum = GATHER_COMPLEX(data + 2 * (i * channels + channel), first_datum);
                line[i] = SCALED(datum, -1.0), pull[i] = ZERO;
                for (int j = 0; j < i; j++) {
                    ADD_TIMES(pull[i], matrix[LOWER(i, j)], line[j]);
                    ADD_TIMES_CONJUGATE(pull[j], line[i], matrix[LOWER(i, j)]);
                }
                ADD_TIMES(pull[i], matrix[LOWER(i, i)], line[i]);
            }
            for (int i = 0, k = 0; i < frames; i++) {
                surprise -= copies * (line[i].re * pull[i].re + line[i].im * pull[i].im);
                misfit[i] += copies * ENERGY(pull[i]);
                const Complex weighted = SCALED(pull[i], copies);
                for (int j = 0; j <= i; j++, k++) {
                    const Complex pushed = TIMES(matrix[k], pull[j]);
                    coupling[k] -= weighted.re * pushed.re + weighted.im * pushed.im;
                }
            }
            for (int a = 0; a < scale && pulls; a++) {
                for (int i = 0; i < frames; i++) {
                    const Complex response = GATHER_COMPLEX(down + 2 * (i * scale + a) * rows, row);
                    line[i] = ZERO, ADD_TIMES_CONJUGATE(line[i], pull[i], response);
                }
                for (int b = 0; b < scale; b++) {
                    Complex sum = ZERO;
                    for (int i = 0; i < frames; i++) ADD_TIMES_CONJUGATE(sum, line[i], sideways[i * scale + b]);
                    for (int lane = 0; lane < 8; lane++) {
                        const int out = 2 * (((first + lane) * aliases + a * scale + b) * channels + channel);
                        pulls[out] = ((double *)&sum.re)[lane], pulls[out + 1] = ((double *)&sum.im)[lane];
                    }
                }
            }
        }
    }
    sums += get_global_id(0) * (2 + 2 * frames + entries);
    sums[0] = total(log_determinant), sums[1] = total(surprise);
    for (int i = 0; i < frames; i++) sums[2 + i] = total(misfit[i]), sums[2 + frames + i] = total(freedom[i]);
    for (int k = 0; k < entries; k++) sums[2 + 2 * frames + k] = total(coupling[k]);
}
