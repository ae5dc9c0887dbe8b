// libwebp has no hooks. So the Makefile links its archive with --wrap, which sends its calls of five of its
// own functions here: three for memory, and one that each of its two decoders calls for every row.
#include "ops/image/codec/webp_library.h"

#include <setjmp.h>

typedef struct {
    td_context *context;
    jmp_buf escape;
} webp_session;

// NULL outside webp_library_run, as where a test encodes a file.
static _Thread_local webp_session *session;

#define WRAPPED(result, name, ...)                                                                           \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                \
    result wrap_##name(__VA_ARGS__)

static void check_cancel(void) {
    if (session && !td_keep_going(session->context)) {
        longjmp(session->escape, 1);
    }
}

static void *granted(void *memory) {
    if (!memory) {
        longjmp(session->escape, 1);
    }
    check_cancel();
    return memory;
}

WRAPPED(void *, WebPSafeMalloc, uint64_t count, size_t size) {
    return session ? granted(td_allocate(session->context, count, size)) : real_WebPSafeMalloc(count, size);
}

WRAPPED(void *, WebPSafeCalloc, uint64_t count, size_t size) {
    return session ? granted(td_allocate_zeroed(session->context, count, size))
                   : real_WebPSafeCalloc(count, size);
}

WRAPPED(void, WebPSafeFree, void *memory) {
    if (session) {
        td_free(session->context, memory);
    } else {
        real_WebPSafeFree(memory);
    }
}

WRAPPED(int, VP8ProcessRow, void *decoder, void *io) {
    check_cancel();
    return real_VP8ProcessRow(decoder, io);
}

WRAPPED(void, VP8LConvertFromBGRA, const uint32_t *from, int count, int mode, uint8_t *to) {
    check_cancel();
    real_VP8LConvertFromBGRA(from, count, mode, to);
}

static bool work_or_escape(webp_work_fn *work, void *argument) {
    if (setjmp(session->escape)) {
        return false;
    }
    return work(session->context, argument);
}

bool webp_library_run(td_context *context, webp_work_fn *work, void *argument) {
    webp_session own = {.context = context};
    td_scope scope = td_scope_open(context);
    session = &own;
    bool done = work_or_escape(work, argument);
    session = NULL;
    td_scope_close(context, scope);
    return done;
}
