#include "io/expansion.h"

#include <zlib.h>

enum { CHUNK = 1 << 15, ENOUGH_TO_JUDGE = 1 << 20 };

void sgbl_expansion_allow(sgbl_input *input, size_t free_size) {
    size_t earned = input->expansion.packed_size * SGBL_MAX_EXPANSION;
    input->expansion.free_size = free_size;
    input->allowance = earned > free_size ? earned : free_size;
}

void sgbl_expansion_trust(sgbl_input *input, size_t allowance) {
    input->expansion.is_trusted = true;
    input->expansion.free_size = input->allowance = allowance;
}

static sgbl_status refuse(const sgbl_input *input) {
    const char *remedy = input->expansion.is_archive ? "raise max_bytes" : "unpack it first";
    return sgbl_too_big(input, "it unpacks to over %d times its size; %s if you trust it",
                        SGBL_MAX_EXPANSION, remedy);
}

sgbl_status sgbl_expansion_tighten(sgbl_input *input) {
    if (!input->expansion.is_trusted)
        sgbl_expansion_allow(input, SGBL_COSTLY_EXPANSION);
    return !input->is_gzipped && input->limit > input->allowance ? refuse(input) : SGBL_OK;
}

static bool is_packed_too_well(const sgbl_input *input, size_t unpacked) {
    return input->is_gzipped && unpacked >= ENOUGH_TO_JUDGE &&
           unpacked / SGBL_MAX_EXPANSION > (size_t)gzoffset(input->handle);
}

static bool is_too_much(const sgbl_input *input, size_t unpacked) {
    return unpacked > input->allowance ||
           (unpacked > input->expansion.free_size && is_packed_too_well(input, unpacked));
}

sgbl_status sgbl_expansion_look_ahead(sgbl_input *input) {
    if (!input->is_gzipped || input->expansion.is_trusted || input->expansion.has_looked_ahead)
        return SGBL_OK;
    input->expansion.has_looked_ahead = true;
    size_t unpacked = input->position, count = CHUNK;
    while (count > 0 && (unpacked < ENOUGH_TO_JUDGE || is_packed_too_well(input, unpacked))) {
        char bytes[CHUNK];
        sgbl_status status = input->methods->read(input, bytes, sizeof bytes, &count);
        if (status != SGBL_OK)
            return status;
        unpacked += count;
        if (is_too_much(input, unpacked))
            return refuse(input);
    }
    return sgbl_input_return_to(input, input->position);
}

sgbl_status sgbl_expansion_check(sgbl_input *input) {
    if (is_too_much(input, input->position))
        return refuse(input);
    return is_packed_too_well(input, input->position) ? sgbl_expansion_look_ahead(input) : SGBL_OK;
}
