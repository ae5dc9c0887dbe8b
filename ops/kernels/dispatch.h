// Every source file in this folder is compiled twice on x86-64: as portable C, and with AVX2, BMI2 and F16C.
// It exports one table of functions and nothing else. Its header declares the table with TD_DECLARE_KERNELS,
// and it defines the table as `const type TD_KERNELS(name)`. All builds must give the same bits.
#ifndef OPS_KERNELS_DISPATCH_H
#define OPS_KERNELS_DISPATCH_H

#include "tensord/context.h"

#if defined(TD_AVX512)
#define TD_KERNELS(name) name##_avx512
#elif defined(TD_AVX2)
#define TD_KERNELS(name) name##_avx2
#else
#define TD_KERNELS(name) name##_portable
#endif

#ifdef __x86_64__
#define TD_SIMD_KERNELS(name) name##_avx2
#define TD_WIDEST_KERNELS(name) name##_avx512

static inline bool td_avx512_available(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
}
#else
#define TD_SIMD_KERNELS(name) name##_portable
#define TD_WIDEST_KERNELS(name) name##_portable

static inline bool td_avx512_available(void) {
    return false;
}
#endif

// Declares `name(context)`, which returns the table that the job uses.
#define TD_DECLARE_KERNELS(type, name)                                                                       \
    extern const type name##_portable, name##_avx2;                                                          \
    static inline const type *name(const td_context *context) {                                              \
        return context->simd ? &TD_SIMD_KERNELS(name) : &name##_portable;                                    \
    }

// The same for a file that arithmetic bounds, not memory. The Makefile's AVX512_SOURCES get a third build,
// in which TD_AVX2 is defined too.
#define TD_DECLARE_WIDE_KERNELS(type, name)                                                                  \
    extern const type name##_portable, name##_avx2, name##_avx512;                                           \
    static inline const type *name(const td_context *context) {                                              \
        const type *vector = td_avx512_available() ? &TD_WIDEST_KERNELS(name) : &TD_SIMD_KERNELS(name);      \
        return context->simd ? vector : &name##_portable;                                                    \
    }

// For a function that is specialised by calling it with constants. Under a sanitizer one general copy does
// the same work, and compiles in seconds where the specialised ones take minutes.
#ifdef TD_SANITIZED
#define TD_INLINE static inline
#else
#define TD_INLINE static inline __attribute__((always_inline))
#endif

#endif
