#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool refill_buffer(text *t)
{
    t->buffer_index = 0;
    t->buffer_length = fread(t->buffer, 1, sizeof t->buffer, t->file);
    t->consumed += (int64_t)t->buffer_length;
    if (ferror(t->file))
        t->error = strerror(errno);
    return t->buffer_length > 0 && !t->error;
}

text *text_open(const char *path, int64_t block)
{
    text *t = calloc(1, sizeof *t);
    if (!t)
        return NULL;
    t->block = block;
    t->file = fopen(path, "rb");
    if (!t->file) {
        t->error = strerror(errno);
        return t;
    }
    struct stat file_status;
    if (stat(path, &file_status) == 0)
        t->size = file_status.st_size;

    refill_buffer(t);
    if (memcmp(t->buffer, "\xef\xbb\xbf", 3) == 0)
        t->buffer_index = 3;
    else if (memcmp(t->buffer, "\xff\xfe", 2) == 0 || memcmp(t->buffer, "\xfe\xff", 2) == 0)
        t->error = "it is UTF-16 or UTF-32; save it as UTF-8";
    return t;
}

/* The next byte or EOF, with CR and CRLF translated to LF. */
static int read_byte(text *t)
{
    while (t->buffer_index < t->buffer_length || refill_buffer(t)) {
        const int byte = t->buffer[t->buffer_index++];
        const bool completes_crlf = t->follows_cr && byte == '\n';
        t->follows_cr = byte == '\r';
        if (!completes_crlf)
            return byte == '\r' ? '\n' : byte;
    }
    return EOF;
}

static bool append_lookahead(text *t, int byte)
{
    if (t->lookahead_length == t->lookahead_capacity) {
        const size_t capacity = 2 * t->lookahead_capacity + 64;
        unsigned char *resized = realloc(t->lookahead, capacity);
        if (!resized) {
            t->error = strerror(ENOMEM);
            return false;
        }
        t->lookahead = resized;
        t->lookahead_capacity = capacity;
    }
    t->lookahead[t->lookahead_length++] = (unsigned char)byte;
    return true;
}

/* read_byte without the spaces and tabs that end a line. They are buffered until the next other
 * byte shows whether they are trailing. */
static int read_trimmed_byte(text *t)
{
    if (t->lookahead_index < t->lookahead_length)
        return t->lookahead[t->lookahead_index++];
    t->lookahead_index = t->lookahead_length = 0;
    int byte = read_byte(t);
    for (; byte == ' ' || byte == '\t'; byte = read_byte(t))
        if (!append_lookahead(t, byte))
            return EOF;
    if (byte == '\n' || byte == EOF)
        t->lookahead_length = 0;
    if (t->lookahead_length == 0)
        return byte;
    return append_lookahead(t, byte) ? t->lookahead[t->lookahead_index++] : EOF;
}

static void end_sentence(text *t, int64_t size)
{
    t->shard.sizes[t->shard.sentences++] = (int32_t)size;
    t->shard.length += size;
    t->pending -= size;
}

static void append_byte(text *t, int byte)
{
    t->shard.bytes[t->shard.length + t->pending++] = (unsigned char)byte;
    if (byte == '\n')
        end_sentence(t, t->pending);
    else if (t->pending == t->block) /* one byte carries over, so the rest is no blank line */
        end_sentence(t, t->block - 1);
}

bool text_read_shard(text *t)
{
    shard *s = &t->shard;
    memmove(s->bytes, s->bytes + s->length, (size_t)t->pending);
    s->first_sentence += s->sentences;
    s->sentences = s->length = 0;

    while (!t->error && s->sentences < SHARD_SENTENCES && s->length + t->block <= SHARD_BYTES) {
        const int byte = read_trimmed_byte(t);
        if (byte == EOF) {
            if (t->pending > 0)
                append_byte(t, '\n');
            break;
        }
        append_byte(t, byte);
    }
    return s->sentences > 0 && !t->error;
}

void text_close(text *t)
{
    if (!t)
        return;
    if (t->file)
        fclose(t->file);
    free(t->lookahead);
    free(t);
}
