#include "export/proto.h"

#include <errno.h>
#include <libdeflate.h>

char *proto_close_long(char *body, const char *end)
{
    char length[FIELD_ROOM];
    size_t size = (size_t)(end - body), more = (size_t)(proto_varint(length, size) - length) - 1;
    memmove(body + more, body, size);
    return put_bytes(body - 1, length, more + 1) + size;
}

char *proto_text(char *at, unsigned field, struct text text)
{
    char *body = proto_open(at, field);
    return proto_close(body, put_printable(body, text));
}

static void pack(struct packer *packer)
{
    struct libdeflate_compressor *compressor = packer->compressor;
    size_t size = (size_t)(packer->out.at - packer->block);
    packer->out.at = packer->block;
    if (!size || packer->output->error)
        return;
    size_t room = libdeflate_gzip_compress_bound(compressor, size); /* zlib's frame is smaller */
    char *at = output_reserve(packer->output, room + 2 * FIELD_ROOM);
    if (packer->outer) {
        char *outer = proto_open(at, packer->outer), *inner = proto_open(outer, packer->inner);
        at = inner + libdeflate_zlib_compress(compressor, packer->block, size, inner, room);
        at = proto_close(outer, proto_close(inner, at));
    } else {
        at += libdeflate_gzip_compress(compressor, packer->block, size, at, room);
    }
    packer->output->out.at = at;
}

static bool make_room(struct out *out, size_t size)
{
    struct packer *packer = CONTAINER_OF(out, struct packer, out);
    pack(packer);
    size = MAX(size, packer->capacity);
    if (size != (size_t)(out->end - out->at)) {
        out->at = packer->block = memory_resize(packer->block, size, 1);
        out->end = out->at + size;
    }
    return true;
}

void packer_start(struct packer *packer, size_t block_size)
{
    enum { FASTEST = 1 };
    packer->capacity = block_size;
    packer->block = memory_resize(nullptr, block_size, 1);
    packer->out = (struct out){packer->block, packer->block + block_size, make_room};
    packer->compressor = libdeflate_alloc_compressor(FASTEST);
    if (!packer->compressor)
        output_fail(packer->output, ENOMEM, nullptr);
}

void packer_finish(struct packer *packer)
{
    pack(packer);
    libdeflate_free_compressor(packer->compressor);
    free(packer->block);
}
