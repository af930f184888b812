/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Positioned reads, and the tags that may surround a file of any format. */
#include "metadata.h"

#include <sys/stat.h>
#include <unistd.h>

enum { ID3V1_SIZE = 128, ID3V2_HEADER_SIZE = 10, APE_FOOTER_SIZE = 32, LYRICS3_FOOTER_SIZE = 15 };

gint64
se_get_file_size (int fd)
{
  struct stat status;
  return fstat (fd, &status) == 0 ? status.st_size : 0;
}

gboolean
se_read_exact (int fd, gint64 offset, gpointer buffer, gsize size)
{
  return offset >= 0 && pread (fd, buffer, size, offset) == (gssize)size;
}

gboolean
se_has_signature (int fd, gint64 offset, const gchar *signature)
{
  gchar bytes[16];
  const gsize size = MIN (strlen (signature), sizeof bytes);
  return se_read_exact (fd, offset, bytes, size) && memcmp (bytes, signature, size) == 0;
}

void
se_copy_bytes (int fd, SeByteRange range, AVIOContext *output)
{
  guint8 buffer[1 << 16];
  for (gint64 offset = range.start; offset < range.end && !output->error; offset += sizeof buffer) {
    const int size = (int)MIN (range.end - offset, (gint64)sizeof buffer);
    if (se_read_exact (fd, offset, buffer, size))
      avio_write (output, buffer, size);
    else
      output->error = AVERROR (EIO);
  }
}

/* Returns the size of the tag that ends at `end`, or 0. */
static gint64
measure_trailing_tag (int fd, gint64 end)
{
  gchar footer[APE_FOOTER_SIZE];
  if (!se_read_exact (fd, end - APE_FOOTER_SIZE, footer, sizeof footer))
    return 0;
  const gboolean has_ape_header = footer[23] & 0x80;
  if (memcmp (footer, "APETAGEX", 8) == 0)
    return (gint64)AV_RL32 (footer + 12) + (has_ape_header ? APE_FOOTER_SIZE : 0);
  if (se_has_signature (fd, end - 9, "LYRICS200"))
    return g_ascii_strtoll (footer + sizeof footer - LYRICS3_FOOTER_SIZE, nullptr, 10) +
           LYRICS3_FOOTER_SIZE;
  return se_has_signature (fd, end - ID3V1_SIZE, "TAG") ? ID3V1_SIZE : 0;
}

SeByteRange
se_find_untagged_range (int fd)
{
  SeByteRange range = {0, se_get_file_size (fd)};
  guint8 header[ID3V2_HEADER_SIZE];
  while (se_read_exact (fd, range.start, header, sizeof header) && memcmp (header, "ID3", 3) == 0) {
    gint64 size = 0;
    for (gint i = 6; i < ID3V2_HEADER_SIZE; i++)
      size = size << 7 | (header[i] & 0x7F);
    const gboolean has_footer = header[5] & 0x10;
    range.start = MIN (range.start + size + (has_footer ? 2 : 1) * ID3V2_HEADER_SIZE, range.end);
  }
  for (gint64 size;
       (size = measure_trailing_tag (fd, range.end)) > 0 && size < range.end - range.start;)
    range.end -= size;
  return range;
}
