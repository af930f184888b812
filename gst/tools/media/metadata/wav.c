/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* WAV and RF64 (EBU Tech 3306). libavformat trusts a stale data size, and drops iXML, cue points
 * and every other chunk that it does not know. */
#include "metadata.h"

#include "base/console.h"

#include <gio/gunixinputstream.h>

enum { RIFF_HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8, DS64_SIZE = 28 };
constexpr int MAX_PIPE_HEADER_SIZE = 1 << 24;
constexpr int MAX_FILE_PADDING = 1 << 15; /* Recorders may pad a file to a whole cluster. */
constexpr guint32 UNKNOWN_SIZE = G_MAXUINT32;

/* Padding, and the chunks that describe the old samples. */
#define STALE_CHUNKS "ds64fmt factJUNKjunkPAD FLLRPEAKlevlMD5 "
/* These are recognised after the samples even when they are truncated. */
#define TRAILER_CHUNKS "LISTiXMLid3 ID3 cue bextaxml_PMX"

typedef struct {
  guint8 id[4];
  gint64 size, data_start, end; /* `end` includes the padding byte of an odd size. */
} Chunk;

gboolean
se_wav_is_chunk_id (const guint8 *id)
{
  return g_ascii_isprint (id[0]) && g_ascii_isprint (id[1]) && g_ascii_isprint (id[2]) &&
         g_ascii_isprint (id[3]);
}

static gboolean
read_chunk (int fd, gint64 offset, Chunk *chunk)
{
  guint8 header[CHUNK_HEADER_SIZE];
  if (!se_read_exact (fd, offset, header, sizeof header))
    return FALSE;
  *chunk = (Chunk){.size = AV_RL32 (header + 4), .data_start = offset + CHUNK_HEADER_SIZE};
  memcpy (chunk->id, header, sizeof chunk->id);
  chunk->end = chunk->data_start + chunk->size + chunk->size % 2;
  return TRUE;
}

/* `ids` is a concatenation of four-character IDs. */
static gboolean
has_id (const Chunk *chunk, const gchar *ids)
{
  for (; *ids; ids += sizeof chunk->id)
    if (memcmp (chunk->id, ids, sizeof chunk->id) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
is_trailer_at (int fd, gint64 offset, gint64 file_end)
{
  Chunk chunk;
  if (!read_chunk (fd, offset, &chunk))
    return FALSE;
  const gboolean is_id3v2 = memcmp (chunk.id, "ID3", 3) == 0 && chunk.id[3] <= 4;
  if (is_id3v2 || has_id (&chunk, TRAILER_CHUNKS))
    return TRUE;
  /* Samples can resemble a chunk header, so the end of the file or another chunk must follow. */
  Chunk next;
  return se_wav_is_chunk_id (chunk.id) && chunk.data_start + chunk.size <= file_end &&
         (file_end - chunk.end < MAX_FILE_PADDING ||
          (read_chunk (fd, chunk.end, &next) && se_wav_is_chunk_id (next.id)));
}

gboolean
se_wav_inspect (int fd, SeWavLayout *layout)
{
  SeByteRange file = se_find_untagged_range (fd);
  const gboolean is_rf64 =
      se_has_signature (fd, file.start, "RF64") || se_has_signature (fd, file.start, "BW64");
  if (!is_rf64 && !se_has_signature (fd, file.start, "RIFF"))
    return FALSE;
  Chunk data = {.end = file.start + RIFF_HEADER_SIZE};
  while (!has_id (&data, "data"))
    if (!read_chunk (fd, data.end, &data))
      return FALSE;
  guint8 ds64_data_size[8];
  if (is_rf64 && se_read_exact (fd, file.start + 28, ds64_data_size, sizeof ds64_data_size))
    data.size = (gint64)MIN (AV_RL64 (ds64_data_size), G_MAXINT64 / 4);

  const gint64 file_size = se_get_file_size (fd), declared_end = data.data_start + data.size;
  /* What looks like a trailing tag inside the data chunk is audio. */
  if (declared_end > file.end && declared_end <= file_size)
    file.end = file_size;
  file.end = MAX (file.end, data.data_start);
  *layout = (SeWavLayout){file,
                          {data.data_start, MIN (declared_end, file.end)},
                          file.end,
                          .is_truncated = declared_end > file_size && data.size != UNKNOWN_SIZE};
  /* Some writers omit the padding byte. */
  for (gint64 offset = declared_end + data.size % 2; offset >= declared_end; offset--)
    if (offset < file.end && is_trailer_at (fd, offset, file.end))
      layout->trailer_start = offset;
  /* A recorder that crashed, or a size that wrapped at 4 GiB, leaves samples after the chunk. */
  layout->has_stale_size =
      layout->trailer_start == file.end && declared_end + CHUNK_HEADER_SIZE < file.end;
  if (layout->has_stale_size)
    layout->samples.end = file.end;
  return TRUE;
}

GBytes *
se_wav_read_pipe_header (int fd, guint32 *data_size)
{
  g_autoptr (GInputStream) pipe = g_unix_input_stream_new (fd, FALSE);
  g_autoptr (GByteArray) header = g_byte_array_new ();
  /* Each read ends with the header of the next chunk. */
  for (gsize size = RIFF_HEADER_SIZE + CHUNK_HEADER_SIZE, read_size;
       header->len + size < MAX_PIPE_HEADER_SIZE;
       size = (gsize)*data_size + *data_size % 2 + CHUNK_HEADER_SIZE) {
    g_byte_array_set_size (header, header->len + size);
    guint8 *end = header->data + header->len;
    if (!g_input_stream_read_all (pipe, end - size, size, &read_size, nullptr, nullptr) ||
        read_size < size || memcmp (header->data + 8, "WAVE", 4) != 0)
      break;
    *data_size = AV_RL32 (end - 4);
    if (memcmp (end - CHUNK_HEADER_SIZE, "data", 4) == 0)
      return g_bytes_new (header->data, header->len);
  }
  return nullptr;
}

static void
write_chunk_header (AVIOContext *output, const void *id, gint64 size)
{
  if (avio_tell (output) % 2)
    avio_w8 (output, 0);
  avio_write (output, id, 4);
  avio_wl32 (output, size);
}

/* Copies the valid chunks in `range`, and returns the offset after the last one. */
static gint64
copy_chunks (const SeWavWriter *self, SeByteRange range, AVIOContext *output)
{
  for (Chunk chunk; range.start < range.end && read_chunk (self->input_fd, range.start, &chunk) &&
                    se_wav_is_chunk_id (chunk.id) && chunk.data_start + chunk.size <= range.end;
       range.start = chunk.end) {
    if (has_id (&chunk, STALE_CHUNKS) && (self->format_chunks || !has_id (&chunk, "fmt ")))
      continue;
    write_chunk_header (output, chunk.id, chunk.size);
    se_copy_bytes (self->input_fd, (SeByteRange){chunk.data_start, chunk.data_start + chunk.size},
                   output);
  }
  return range.start;
}

void
se_wav_write_header (SeWavWriter *self, AVIOContext *output)
{
  write_chunk_header (output, "RIFF", UNKNOWN_SIZE);
  avio_write (output, (const guint8 *)"WAVE", 4);
  if (self->has_ds64_space) {
    write_chunk_header (output, "JUNK", DS64_SIZE);
    avio_write (output, (const guint8[DS64_SIZE]){}, DS64_SIZE);
  }
  if (self->format_chunks)
    se_io_write_bytes (output, self->format_chunks);
  if (self->input)
    copy_chunks (self,
                 (SeByteRange){self->input->file.start + RIFF_HEADER_SIZE,
                               self->input->samples.start - CHUNK_HEADER_SIZE},
                 output);
  if (self->id3_tag) {
    write_chunk_header (output, "id3 ", (gint64)g_bytes_get_size (self->id3_tag));
    se_io_write_bytes (output, self->id3_tag);
  }
  write_chunk_header (output, "data", UNKNOWN_SIZE);
  self->data_start = avio_tell (output);
}

/* Copies the chunks after the samples. An ID3v2 tag outside any chunk becomes an `id3 ` chunk. */
static void
copy_trailer (const SeWavWriter *self, AVIOContext *output)
{
  const SeByteRange file = self->input->file;
  const gint64 end =
      copy_chunks (self, (SeByteRange){self->input->trailer_start, file.end}, output);
  const SeByteRange tag = end < file.end && se_has_signature (self->input_fd, end, "ID3")
                              ? (SeByteRange){end, file.end}
                              : (SeByteRange){0, file.start};
  if (tag.end > tag.start) {
    write_chunk_header (output, "id3 ", tag.end - tag.start);
    se_copy_bytes (self->input_fd, tag, output);
  }
}

gboolean
se_wav_write_trailer (SeWavWriter *self, AVIOContext *output, gint64 sample_count, GError **error)
{
  /* Without a size in the header, a reader would decode a trailer as samples. */
  if (!output->seekable)
    return TRUE;
  const gint64 data_size = avio_tell (output) - self->data_start;
  if (self->input)
    copy_trailer (self, output);
  if (avio_tell (output) % 2)
    avio_w8 (output, 0);
  const gint64 riff_size = avio_tell (output) - CHUNK_HEADER_SIZE;
  const gboolean is_rf64 = riff_size >= UNKNOWN_SIZE;
  if (is_rf64 && !self->has_ds64_space)
    return se_set_error (error,
                         "The audio is much longer than its header says, and exceeds 4 GiB.");
  avio_seek (output, 0, SEEK_SET);
  write_chunk_header (output, is_rf64 ? "RF64" : "RIFF", is_rf64 ? UNKNOWN_SIZE : riff_size);
  if (is_rf64) {
    avio_seek (output, RIFF_HEADER_SIZE, SEEK_SET);
    write_chunk_header (output, "ds64", DS64_SIZE);
    avio_wl64 (output, riff_size);
    avio_wl64 (output, data_size);
    avio_wl64 (output, sample_count);
  } else {
    avio_seek (output, self->data_start - 4, SEEK_SET);
    avio_wl32 (output, data_size);
  }
  return TRUE;
}
