/* Reads a text file as shards of sentences. Memory use does not grow with the file. */
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SHARD_BYTES (8 << 20)
#define SHARD_SENTENCES (256 << 10)

/* A sentence is a line with its "\n", without trailing spaces and tabs, so a blank line has size 1.
 * A line still longer than a block is several sentences, none of size 1. */
typedef struct shard {
    int64_t first_sentence; /* its index in the file */
    int64_t sentences, length;
    int32_t sizes[SHARD_SENTENCES];
    unsigned char bytes[SHARD_BYTES];
} shard;

typedef struct text {
    shard shard;
    const char *error;      /* why the file could not be read, or NULL */
    int64_t consumed, size; /* bytes of the file; a pipe has size 0 */

    FILE *file;
    int64_t block;
    int64_t pending; /* bytes of an unfinished sentence, after the shard's last */
    bool follows_cr;
    unsigned char *lookahead; /* a run of spaces and tabs, and the byte after it */
    size_t lookahead_index, lookahead_length, lookahead_capacity;
    size_t buffer_index, buffer_length;
    unsigned char buffer[1 << 16];
} text;

/* NULL only when out of memory. `block` is at least 3. */
text *text_open(const char *path, int64_t block);
/* Fills t->shard. False at the end of the file, or when t->error is set. */
bool text_read_shard(text *t);
void text_close(text *t);

#endif
