#include "ops/image/codec/jpeg_library.h"

#include <jerror.h>
#include <string.h>

typedef struct {
    td_context *context;
    jmp_buf escape;
} jpeg_session;

// The coefficients of a whole image. Rows are cleared as they are reached, so that a deadline can stop that.
struct jvirt_barray_control {
    JBLOCKARRAY rows;
    size_t row_size, height, cleared_rows;
};

td_context *jpeg_library_context(j_common_ptr jpeg) {
    return ((jpeg_session *)jpeg->client_data)->context;
}

void jpeg_library_escape(j_common_ptr jpeg) {
    longjmp(((jpeg_session *)jpeg->client_data)->escape, 1);
}

static void fail(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    td_error_set(&jpeg_library_context(jpeg)->error, jpeg->is_decompressor ? TD_MALFORMED_BODY : TD_INTERNAL,
                 "the JPEG %s: %s", jpeg->is_decompressor ? "is damaged" : "cannot be written", message);
    jpeg_library_escape(jpeg);
}

// After any other warning the library would go on with made-up pixels.
static void judge_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless) {
        fail(jpeg);
    }
}

static void check_cancel(j_common_ptr jpeg) {
    if (!td_keep_going(jpeg_library_context(jpeg))) {
        jpeg_library_escape(jpeg);
    }
}

// The library's vector code runs over the end of a row, up to the next multiple of 64 bytes.
static size_t padded(size_t size) {
    return td_piece_count(size, TD_ALIGNMENT) * TD_ALIGNMENT;
}

static void *allocate_items(j_common_ptr jpeg, size_t count, size_t size) {
    void *memory = td_allocate(jpeg_library_context(jpeg), count, size);
    if (!memory) {
        jpeg_library_escape(jpeg);
    }
    return memory;
}

static void *allocate(j_common_ptr jpeg, int pool, size_t size) {
    (void)pool;
    return allocate_items(jpeg, 1, padded(size));
}

static JSAMPARRAY allocate_samples(j_common_ptr jpeg, int pool, JDIMENSION width, JDIMENSION height) {
    JSAMPARRAY rows = allocate(jpeg, pool, height * sizeof *rows);
    JSAMPROW samples = allocate_items(jpeg, height, padded(width));
    for (size_t row = 0; row < height; row++) {
        rows[row] = samples + row * padded(width);
    }
    return rows;
}

static JBLOCKARRAY allocate_blocks(j_common_ptr jpeg, int pool, JDIMENSION width, JDIMENSION height) {
    JBLOCKARRAY rows = allocate(jpeg, pool, height * sizeof(JBLOCKROW));
    JBLOCKROW blocks = allocate_items(jpeg, height, width * sizeof(JBLOCK));
    for (size_t row = 0; row < height; row++) {
        rows[row] = blocks + row * width;
    }
    return rows;
}

static jvirt_barray_ptr request_coefficients(j_common_ptr jpeg, int pool, boolean zeroed, JDIMENSION width,
                                             JDIMENSION height, JDIMENSION most_at_once) {
    (void)zeroed;
    (void)most_at_once;
    jvirt_barray_ptr array = allocate(jpeg, pool, sizeof *array);
    JBLOCKARRAY rows = allocate_blocks(jpeg, pool, width, height);
    *array = (struct jvirt_barray_control){rows, width * sizeof(JBLOCK), height, 0};
    return array;
}

static JBLOCKARRAY access_coefficients(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION first,
                                       JDIMENSION count, boolean writes) {
    (void)writes;
    if ((size_t)first + count > array->height) {
        ERREXIT(jpeg, JERR_BAD_VIRTUAL_ACCESS);
    }
    for (; array->cleared_rows < (size_t)first + count; array->cleared_rows++) {
        memset(array->rows[array->cleared_rows], 0, array->row_size);
    }
    return array->rows + first;
}

// Creation has taken two constant kilobytes from malloc, before any hook can be set. Whole images of samples
// are asked for only when colours are quantised, so those methods stay.
static void use_context_memory(struct jpeg_memory_mgr *memory) {
    memory->alloc_small = allocate;
    memory->alloc_large = allocate;
    memory->alloc_sarray = allocate_samples;
    memory->alloc_barray = allocate_blocks;
    memory->request_virt_barray = request_coefficients;
    memory->access_virt_barray = access_coefficients;
}

static bool create_and_work(j_common_ptr jpeg, bool decodes, jpeg_work_fn *work, void *argument) {
    jpeg_session *session = jpeg->client_data;
    if (setjmp(session->escape)) {
        return false;
    }
    if (decodes) {
        jpeg_create_decompress((j_decompress_ptr)jpeg);
    } else {
        jpeg_create_compress((j_compress_ptr)jpeg);
    }
    use_context_memory(jpeg->mem);
    jpeg->progress = allocate(jpeg, JPOOL_PERMANENT, sizeof *jpeg->progress);
    *jpeg->progress = (struct jpeg_progress_mgr){.progress_monitor = check_cancel};
    return work(session->context, jpeg, argument);
}

bool jpeg_library_run(td_context *context, j_common_ptr jpeg, bool decodes, jpeg_work_fn *work,
                      void *argument) {
    jpeg_session session = {.context = context};
    struct jpeg_error_mgr errors;
    jpeg->err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = judge_message;
    jpeg->client_data = &session;
    bool done = create_and_work(jpeg, decodes, work, argument);
    jpeg_destroy(jpeg);
    jpeg->client_data = jpeg->err = NULL;
    return done;
}
