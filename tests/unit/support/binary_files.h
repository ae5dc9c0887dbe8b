// Builds .npy and zip files without tensord's writers, and runs one format on them.
#ifndef TESTS_UNIT_SUPPORT_BINARY_FILES_H
#define TESTS_UNIT_SUPPORT_BINARY_FILES_H

#include "server/formats/format.h"
#include "tests/unit/support/support.h"

#define NUMPY_DTYPES (TD_NUMERIC & ~TD_SET(TD_BFLOAT16))

// Defines a cmocka test whose body has a fresh `context`.
#define CONTEXT_TEST(name)                                                                                   \
    static void name##_body(td_context *context);                                                            \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        td_context *context = test_context_new(false, 2);                                                    \
        name##_body(context);                                                                                \
        test_context_free(context);                                                                          \
    }                                                                                                        \
    static void name##_body(td_context *context)

// Rank 0 to 5, with short axes that are now and then empty.
td_tensor random_small_tensor(td_context *context, test_random *random, td_dtype_set dtypes);

// A copy that ends where its allocation does, so that AddressSanitizer sees a read past it.
byte_span span_copy(td_context *context, const void *data, size_t size);
byte_span span_join(td_context *context, byte_span first, byte_span second);

typedef struct {
    int version;
    bool big_endian;
    bool fortran_order;
    // Spaces after the header, which shift the data.
    int padding;
} npy_style;

byte_span npy_with_header(td_context *context, int version, const char *header, const void *data,
                          size_t size);
byte_span npy_file(td_context *context, const td_tensor *tensor, npy_style style);

typedef struct {
    const char *name;
    byte_span bytes;
    bool deflated;
    // Where not 0, they are written in place of the truth.
    unsigned method, flags;
    uint32_t size, packed_size;
} zip_test_member;

byte_span zip_file(td_context *context, const zip_test_member *members, size_t count, bool zip64);

// A decoder with a max_body of 1 GiB and no headers.
decoder decoder_for(td_context *context);
td_values decode_with(td_context *context, const format *kind, byte_span bytes);
void assert_decode_fails(td_context *context, const format *kind, byte_span bytes, td_code code,
                         const char *text);

// Every shorter prefix must be TD_MALFORMED_BODY with a byte offset.
void assert_prefixes_fail(td_context *context, const format *kind, byte_span bytes);

// Decodes copies with a few random bytes changed. Each must be read, or refused as the caller's fault.
void assert_survives_damage(td_context *context, const format *kind, byte_span bytes, test_random *random);

reply encode_with(td_context *context, const format *kind, const td_values *results);
byte_span joined_reply(td_context *context, const reply *out);

// The offset from which the reply sends this very memory. Fails the test where it does not.
size_t borrowed_offset(const reply *out, const void *data);

#endif
