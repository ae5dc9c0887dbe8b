// Bodies that are one long run of something: it meets a limit, or its scan stops soon after a cancel.
#include "server/formats/mtx/lines.h"
#include "server/text/bounds.h"
#include "tests/unit/support/uploads.h"

#include <signal.h>
#include <sys/mman.h>

#define BANNER "%%MatrixMarket matrix array real general\n"
#define PART "--cut\r\nContent-Disposition: form-data; name=x\r\n\r\n"
#define CLOSE "\r\n--cut--\r\n"
#define CHUNK ((size_t)512 << 10)
#define CHUNKS 16
// A Matrix Market line spans up to three chunks, and a look at the flag may just have been missed.
#define MOST_CHUNKS_LATE 4

typedef struct {
    byte_span before, repeated, after;
    const char *type;
    const char *query;
} long_body;

// Fills about `size` bytes, and gives the exact size.
static size_t write_body(uint8_t *start, const long_body *body, size_t size) {
    uint8_t *out = mempcpy(start, body->before.data, body->before.size);
    for (size_t i = (size - body->before.size - body->after.size) / body->repeated.size; i > 0; i--) {
        out = mempcpy(out, body->repeated.data, body->repeated.size);
    }
    return (size_t)((uint8_t *)mempcpy(out, body->after.data, body->after.size) - start);
}

// The body is unreadable but for the two chunks that were entered last, so faults count how far scans go.
static struct {
    td_context *context;
    uint8_t *body;
    size_t open[2];
    volatile size_t entered;
    size_t cancel_at;
} watch;

static void enter_chunk(int number, siginfo_t *fault, void *unused) {
    (void)unused;
    size_t chunk = ((uintptr_t)fault->si_addr - (uintptr_t)watch.body) / CHUNK;
    if (chunk >= CHUNKS) {
        (void)signal(number, SIG_DFL);
        return;
    }
    size_t *oldest = &watch.open[watch.entered++ % 2];
    if (*oldest < CHUNKS) {
        mprotect(watch.body + *oldest * CHUNK, CHUNK, PROT_NONE);
    }
    *oldest = chunk;
    mprotect(watch.body + chunk * CHUNK, CHUNK, PROT_READ);
    if (watch.entered == watch.cancel_at) {
        atomic_store(&watch.context->cancel, TD_DEADLINE_EXCEEDED);
    }
}

// Cancels the call as it enters its n-th chunk. False where it ends before that.
static bool check_cancel(const call_request *request, size_t n, size_t row) {
    td_context *context = test_context_new(false, 1);
    watch.context = context;
    watch.open[0] = watch.open[1] = CHUNKS;
    watch.entered = 0;
    watch.cancel_at = n;
    assert_int_equal(mprotect(watch.body, CHUNKS * CHUNK, PROT_NONE), 0);
    bool done = call_run(context, request, &(reply){0}, &(call_times){0});
    if (watch.entered > n + MOST_CHUNKS_LATE) {
        fail_msg("row %zu: cancelled in chunk %zu, it went on to %zu", row, n, watch.entered);
    }
    if (watch.entered > n && (done || context->error.code != TD_DEADLINE_EXCEEDED)) {
        fail_msg("row %zu: cancelled in chunk %zu, it gave \"%s\"", row, n, context->error.message);
    }
    test_context_free(context);
    return watch.entered >= n;
}

#define RUN(head, run, tail) .before = BYTES(head), .repeated = BYTES(run), .after = BYTES(tail)

static void every_pass_over_a_long_run_stops_at_a_cancel(void **state) {
    (void)state;
    const long_body bodies[] = {
        {RUN("", " ", "1")},
        {RUN("1", "\n", "")},
        {RUN("{\"x\"", " ", ":1}")},
        {RUN("{\"", "k", "\":1}")},
        {RUN("{\"x\":\"", "w", "\"}")},
        {RUN("{\"x\":\"", "\\n", "\"}")},
        {RUN("[1,", " ", "2]")},
        {RUN("[1", " ", ",2]")},
        {RUN("[1,", " ", "]")},
        {RUN("[[1],", " ", "[2]]")},
        {RUN("[1000000,1000000,1000000,1000000,1000000,1000000,1000000,1,", " ", "2]")},
        {RUN("[", "1", "]")},
        {RUN("{\"x\":1,\"unused\":[", "{\"a\":[]},   ", "1]}"), .query = "x=@x"},
        {RUN("\xFF\xFE[\0", " \0", "]\0")},
        {RUN("%\n", "%\n", BANNER "0 0")},
        {RUN(BANNER, "% a comment\n", "0 0")},
        {RUN(BANNER, "\n", "0 0")},
        {RUN(BANNER "1 1\n", " % a comment\n", "1")},
        {RUN("\xF0\xFF\x7F\0\0\0\0\0{", " ", "}")},
        {RUN("\x1F\x8B\10\10\0\0\0\0\0\0", "n", "\0")},
        {RUN("", "\x1F\x8B\10\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0", "")},
        {RUN("", "preamble", "\r\n" PART "1" CLOSE), .type = FORM_TYPE},
        {RUN(PART, "\r\n--cutlery", CLOSE), .type = FORM_TYPE},
        {RUN(PART, "1234567,", "1" CLOSE), .type = FORM_TYPE},
        {RUN(PART "1", " ", ",2" CLOSE), .type = FORM_TYPE},
    };
    watch.body = mmap(NULL, CHUNKS * CHUNK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(watch.body, MAP_FAILED);
    struct sigaction handler = {.sa_sigaction = enter_chunk, .sa_flags = SA_SIGINFO}, earlier;
    assert_int_equal(sigaction(SIGSEGV, &handler, &earlier), 0);
    for (size_t row = 0; row < TD_COUNT(bodies); row++) {
        call_request request = text_request("identity", bodies[row].query ? bodies[row].query : "", "");
        assert_int_equal(mprotect(watch.body, CHUNKS * CHUNK, PROT_READ | PROT_WRITE), 0);
        request.body = watch.body;
        request.body_size = write_body(watch.body, &bodies[row], CHUNKS * CHUNK);
        request.headers[HEADER_CONTENT_TYPE] = bodies[row].type;
        size_t n = 2;
        while (check_cancel(&request, n, row)) {
            n += CHUNKS / 2;
        }
        if (watch.entered < CHUNKS) {
            fail_msg("row %zu is refused before its run is read, so it shows nothing", row);
        }
    }
    sigaction(SIGSEGV, &earlier, NULL);
    munmap(watch.body, CHUNKS * CHUNK);
}

static call_request request_with_run(td_context *context, const long_body *body, size_t run_size) {
    size_t size = body->before.size + run_size + body->after.size;
    uint8_t *text = td_allocate(context, size, 1);
    assert_non_null(text);
    byte_span bytes = {text, write_body(text, body, size), NULL};
    return upload_of(context, bytes, HEADER_CONTENT_TYPE, body->type);
}

CONTEXT_TEST(a_token_or_a_line_may_reach_its_limit_and_no_more) {
    const struct {
        long_body body;
        size_t longest_run;
        td_code code;
        const char *limit;
    } cases[] = {
        {{RUN("1.", "0", "")}, TEXT_MAX_TOKEN - 2, TD_MALFORMED_BODY, "limit of 4096 bytes (at byte 0)"},
        {{RUN("[2,-1e", "0", "]")}, TEXT_MAX_TOKEN - 3, TD_MALFORMED_BODY, "limit of 4096 bytes (at byte 3)"},
        {{RUN("{\"data\":[1],\"shape\":[1", "0", "e-4089]}")},
         TEXT_MAX_TOKEN - 7,
         TD_MALFORMED_BODY,
         "limit of 4096"},
        {{RUN(PART "1.", "0", CLOSE), .type = FORM_TYPE},
         TEXT_MAX_TOKEN - 2,
         TD_INVALID_ARGUMENT,
         "limit of 4096"},
        {{RUN(BANNER "1 1\n", "0", "")},
         TEXT_MAX_TOKEN,
         TD_MALFORMED_BODY,
         "line 3: the value is longer than the limit of 4096"},
        {{RUN(BANNER "%", "c", "\n0 0")},
         MTX_MAX_LINE - 1,
         TD_MALFORMED_BODY,
         "line 2: it is longer than the limit of 1048576"},
        {{RUN(BANNER "1 1\r\n1", " ", "")}, MTX_MAX_LINE - 1, TD_MALFORMED_BODY, "line 3: it is longer"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        call_request longest = request_with_run(context, &cases[i].body, cases[i].longest_run);
        successful_call(context, &longest);
        assert_upload_fails(context, request_with_run(context, &cases[i].body, cases[i].longest_run + 1),
                            cases[i].code, cases[i].limit);
    }
}

CONTEXT_TEST(the_size_line_is_found_wherever_a_step_ends) {
    const long_body body = {RUN(BANNER "%", "c", "\n1 1\n7")};
    for (size_t run = TEXT_STEP - 6; run < TEXT_STEP + 2; run++) {
        assert_upload_gives(context, request_with_run(context, &body, run),
                            "{\"x\":{\"dtype\":\"float64\",\"shape\":[1,1],\"data\":[[7.0]]}}");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pass_over_a_long_run_stops_at_a_cancel),
        cmocka_unit_test(a_token_or_a_line_may_reach_its_limit_and_no_more),
        cmocka_unit_test(the_size_line_is_found_wherever_a_step_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
