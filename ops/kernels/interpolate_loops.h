// The kernels of interpolate.h for one type. interpolate.c includes this twice, with REAL and NAMED(name)
// defined.

// Which of two NaNs a sum keeps depends on the build, so every NaN becomes the same one.
TD_INLINE REAL NAMED(settled)(REAL sum) {
    return NAMED(td_select)(isnan(sum), NAN, sum);
}

TD_INLINE void NAMED(sum_along)(REAL *restrict to, size_t count, const REAL *row, const size_t *first,
                                size_t step, const REAL *weights, size_t pitch, size_t taps, bool adds) {
    for (size_t i = 0; i < count; i++) {
        REAL sum = weights[i] * row[first[i]];
        for (size_t tap = 1; tap < taps; tap++) {
            sum += weights[tap * pitch + i] * (row + tap * step)[first[i]];
        }
        to[i] = NAMED(settled)(adds ? to[i] + sum : sum);
    }
}

static void NAMED(along_row)(void *to, size_t count, const void *row, const size_t *first, size_t step,
                             const interpolation_taps *taps){
    SPECIALISED(NAMED(sum_along), to, count, row, first, step, taps->weights, taps->pitch)}

TD_INLINE void NAMED(sum_across)(REAL *restrict to, size_t count, const void *const *rows,
                                 const REAL *weights, size_t pitch, size_t taps, bool adds) {
    for (size_t i = 0; i < count; i++) {
        REAL sum = weights[0] * ((const REAL *)rows[0])[i];
        for (size_t tap = 1; tap < taps; tap++) {
            sum += weights[tap * pitch] * ((const REAL *)rows[tap])[i];
        }
        to[i] = NAMED(settled)(adds ? to[i] + sum : sum);
    }
}

static void NAMED(across_rows)(void *to, size_t count, const void *const *rows,
                               const interpolation_taps *taps) {
    SPECIALISED(NAMED(sum_across), to, count, rows, taps->weights, taps->pitch)
}
