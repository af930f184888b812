/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLAC (RFC 9639) and Ogg (RFC 3533) metadata. libavformat joins repeated Vorbis comments, drops
 * unknown FLAC blocks and Ogg pictures, and reports neither a chained nor a truncated Ogg file. */
#include "metadata.h"

#include <libavutil/crc.h>

enum { FLAC_STREAMINFO = 0, FLAC_PADDING = 1, FLAC_SEEKTABLE = 3, FLAC_LAST_BLOCK = 0x80 };
enum { FLAC_HEADER_SIZE = 4, FLAC_STREAMINFO_END = 42, FLAC_MAX_BLOCK_SIZE = (1 << 24) - 1 };
enum { OGG_FLAGS = 5, OGG_CHECKSUM = 22, OGG_SEGMENT_COUNT = 26, OGG_HEADER_SIZE = 27 };
enum { OGG_FIRST_PAGE = 2, OGG_FULL_SEGMENT = 255, MAX_COMMENT_SIZE = 1 << 26 };

typedef struct {
  guint8 bytes[OGG_HEADER_SIZE + 255 + 255 * 255];
  gint header_size, size;
} OggPage;

GBytes *
se_flac_read_metadata (int fd)
{
  AVIOContext *blocks;
  if (avio_open_dyn_buf (&blocks) < 0)
    return nullptr;
  guint8 header[FLAC_HEADER_SIZE] = {};
  gint64 offset = se_find_untagged_range (fd).start + (gint64)strlen ("fLaC");
  while (!(header[0] & FLAC_LAST_BLOCK) && avio_tell (blocks) < FLAC_MAX_BLOCK_SIZE &&
         se_read_exact (fd, offset, header, sizeof header)) {
    const gint type = header[0] & ~FLAC_LAST_BLOCK;
    const SeByteRange size_and_data = {offset + 1,
                                       offset + FLAC_HEADER_SIZE + AV_RB24 (header + 1)};
    if (type != FLAC_STREAMINFO && type != FLAC_PADDING && type != FLAC_SEEKTABLE) {
      avio_w8 (blocks, type);
      se_copy_bytes (fd, size_and_data, blocks);
    }
    offset = size_and_data.end;
  }
  const gboolean is_complete =
      header[0] & FLAC_LAST_BLOCK && !blocks->error && avio_tell (blocks) < FLAC_MAX_BLOCK_SIZE;
  g_autoptr (GBytes) bytes = se_io_free_to_bytes (blocks);
  return is_complete ? g_steal_pointer (&bytes) : nullptr;
}

void
se_flac_write_metadata (GBytes *blocks, AVIOContext *output)
{
  const gint64 audio_start = avio_tell (output);
  avio_seek (output, FLAC_STREAMINFO_END, SEEK_SET);
  se_io_write_bytes (output, blocks);
  avio_w8 (output, FLAC_LAST_BLOCK | FLAC_PADDING);
  avio_wb24 (output, audio_start - avio_tell (output) - 3);
  while (avio_tell (output) < audio_start && !output->error)
    avio_w8 (output, 0);
}

static gboolean
read_page_header (int fd, gint64 offset, OggPage *page)
{
  if (!se_read_exact (fd, offset, page->bytes, OGG_HEADER_SIZE) ||
      memcmp (page->bytes, "OggS", 4) != 0)
    return FALSE;
  page->size = page->header_size = OGG_HEADER_SIZE + page->bytes[OGG_SEGMENT_COUNT];
  if (se_read_exact (fd, offset, page->bytes, page->header_size))
    for (gint i = OGG_HEADER_SIZE; i < page->header_size; i++)
      page->size += page->bytes[i];
  return TRUE;
}

void
se_ogg_inspect (int fd, gboolean *is_chained, gboolean *is_truncated)
{
  OggPage page;
  gint64 offset = 0;
  for (gboolean has_data_page = FALSE; read_page_header (fd, offset, &page); offset += page.size) {
    const gboolean is_first_page = page.bytes[OGG_FLAGS] & OGG_FIRST_PAGE;
    *is_chained |= has_data_page && is_first_page;
    has_data_page |= !is_first_page;
  }
  *is_truncated = offset > se_get_file_size (fd);
}

/* Appends the comment header, which starts on the second page, to `packet`. With an `output`, it
 * overwrites the header in those pages with `packet` instead. */
static void
transfer_comment_packet (int fd, GByteArray *packet, AVIOContext *output)
{
  OggPage page;
  gboolean is_complete = !read_page_header (fd, 0, &page);
  for (gint64 offset = is_complete ? 0 : page.size, position = 0;
       !is_complete && position < MAX_COMMENT_SIZE && read_page_header (fd, offset, &page) &&
       se_read_exact (fd, offset, page.bytes, page.size);
       offset += page.size) {
    gint size = 0;
    for (gint i = OGG_HEADER_SIZE; i < page.header_size && !is_complete; i++) {
      size += page.bytes[i];
      is_complete = page.bytes[i] < OGG_FULL_SEGMENT;
    }
    if (output) {
      memcpy (page.bytes + page.header_size, packet->data + position, size);
      AV_WB32 (page.bytes + OGG_CHECKSUM, 0);
      const guint32 checksum = av_crc (av_crc_get_table (AV_CRC_32_IEEE), 0, page.bytes, page.size);
      AV_WB32 (page.bytes + OGG_CHECKSUM, checksum);
      avio_seek (output, offset, SEEK_SET);
      avio_write (output, page.bytes, page.size);
    } else {
      g_byte_array_append (packet, page.bytes + page.header_size, size);
    }
    position += size;
  }
}

/* Returns the comment count and entries, which follow the vendor string. Empty if malformed. */
static SeByteRange
find_comments (const GByteArray *packet)
{
  const gint64 size = packet->len;
  if (size < 16)
    return (SeByteRange){};
  /* The signatures are "OpusTags", "\3vorbis" and a FLAC block header. */
  gint64 start = packet->data[0] == 'O' ? 8 : packet->data[0] == 3 ? 7 : FLAC_HEADER_SIZE;
  start += 4 + (gint64)AV_RL32 (packet->data + start);
  if (start + 4 > size)
    return (SeByteRange){};
  gint64 end = start + 4, remaining_count = AV_RL32 (packet->data + start);
  for (; remaining_count > 0 && end + 4 <= size; remaining_count--)
    end += 4 + (gint64)AV_RL32 (packet->data + end);
  return remaining_count == 0 && end <= size ? (SeByteRange){start, end} : (SeByteRange){};
}

GBytes *
se_ogg_read_comments (int fd)
{
  g_autoptr (GByteArray) packet = g_byte_array_new ();
  transfer_comment_packet (fd, packet, nullptr);
  const SeByteRange range = find_comments (packet);
  return range.end ? g_bytes_new (packet->data + range.start, range.end - range.start) : nullptr;
}

void
se_ogg_write_comments (GBytes *comments, int output_fd, AVIOContext *output)
{
  g_autoptr (GByteArray) packet = g_byte_array_new ();
  transfer_comment_packet (output_fd, packet, nullptr);
  const SeByteRange range = find_comments (packet);
  const gint64 size = (gint64)g_bytes_get_size (comments);
  if (range.end - range.start <= size) {
    output->error = AVERROR_BUG;
    return;
  }
  memset (packet->data + range.start, 0, packet->len - range.start);
  memcpy (packet->data + range.start, g_bytes_get_data (comments, nullptr), size);
  packet->data[range.start + size] = packet->data[0] == 3; /* Vorbis ends with a framing bit. */
  transfer_comment_packet (output_fd, packet, output);
}
