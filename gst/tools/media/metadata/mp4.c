/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The moov box of MP4 and QuickTime files (ISO/IEC 14496-12). libavformat drops the tags and sample
 * description boxes that it does not know, and writes no edit that hides the end of a track. */
#include "metadata.h"

#include "base/console.h"

#include <math.h>
#include <unistd.h>

enum { BOX_HEADER_SIZE = 8, MAX_MOOV_SIZE = 1 << 28, MAX_DEPTH = 4, MOVE_BLOCK_SIZE = 1 << 20 };

/* A box has either a payload or children. */
typedef struct {
  gchar type[5];
  GByteArray *payload;
  GPtrArray *children;
} Box;

static void
free_box (gpointer data)
{
  Box *box = data;
  g_byte_array_unref (box->payload);
  g_ptr_array_unref (box->children);
  g_free (box);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Box, free_box)

static Box *
create_box (const void *type)
{
  Box *box = g_new (Box, 1);
  *box = (Box){"", g_byte_array_new (), g_ptr_array_new_with_free_func (free_box)};
  memcpy (box->type, type, 4);
  return box;
}

/* Reads the header of the box at `offset`. Returns its payload's range, or an empty range at 0. */
static SeByteRange
read_box_header (int fd, gint64 offset, gint64 limit, guint8 header[static 16])
{
  if (!se_read_exact (fd, offset, header, BOX_HEADER_SIZE))
    return (SeByteRange){};
  const gboolean is_large = AV_RB32 (header) == 1 && se_read_exact (fd, offset, header, 16);
  const gint64 header_size = is_large ? 16 : BOX_HEADER_SIZE;
  const gint64 size = is_large ? (gint64)AV_RB64 (header + 8) : AV_RB32 (header);
  return size >= header_size && size <= limit - offset
             ? (SeByteRange){offset + header_size, offset + size}
             : (SeByteRange){};
}

/* NOLINTBEGIN(misc-no-recursion): the depth is limited to MAX_DEPTH. */
static Box *
read_box (int fd, const guint8 *type, SeByteRange range, gint depth)
{
  Box *box = create_box (type);
  if (depth > MAX_DEPTH || !se_has_word ("moov trak mdia minf stbl", box->type)) {
    g_byte_array_set_size (box->payload, range.end - range.start);
    se_read_exact (fd, range.start, box->payload->data, box->payload->len);
    return box;
  }
  guint8 header[16];
  for (SeByteRange child = {.end = range.start};
       (child = read_box_header (fd, child.end, range.end, header)).end;)
    g_ptr_array_add (box->children, read_box (fd, header + 4, child, depth + 1));
  return box;
}

/* Serialises `box`, or only returns its size if `output` is null. */
static gint64
write_box (const Box *box, AVIOContext *output)
{
  gint64 size = BOX_HEADER_SIZE + box->payload->len;
  if (output) {
    avio_wb32 (output, write_box (box, nullptr));
    avio_write (output, (const guint8 *)box->type, 4);
    avio_write (output, box->payload->data, (int)box->payload->len);
  }
  for (guint i = 0; i < box->children->len; i++)
    size += write_box (box->children->pdata[i], output);
  return size;
}
/* NOLINTEND(misc-no-recursion) */

/* Sets `*offset` to the start of the box, which is returned. Null if there is none. */
static Box *
read_moov (int fd, gint64 *offset)
{
  guint8 header[16];
  const gint64 file_size = se_get_file_size (fd);
  *offset = 0;
  for (SeByteRange range; (range = read_box_header (fd, *offset, file_size, header)).end;
       *offset = range.end)
    if (memcmp (header + 4, "moov", 4) == 0 && range.end - range.start < MAX_MOOV_SIZE)
      return read_box (fd, header + 4, range, 0);
  return nullptr;
}

/* Follows a `path` such as "mdia/minf". `box` may be null. */
static Box *
find_box (Box *box, const gchar *path)
{
  for (gsize offset = 0; box && offset < strlen (path); offset += 5) {
    const GPtrArray *children = box->children;
    box = nullptr;
    for (guint i = 0; i < children->len && !box; i++)
      if (memcmp (((Box *)children->pdata[i])->type, path + offset, 4) == 0)
        box = children->pdata[i];
  }
  return box;
}

/* Returns the field after the two dates: the timescale of mvhd, or the track ID of tkhd. */
static guint32
get_field_after_dates (const Box *header)
{
  return header && header->payload->len >= 24
             ? AV_RB32 (header->payload->data + (header->payload->data[0] ? 20 : 12))
             : 0;
}

static Box *
find_track (const Box *moov, guint32 id)
{
  for (guint i = 0; moov && i < moov->children->len; i++)
    if (id && get_field_after_dates (find_box (moov->children->pdata[i], "tkhd")) == id)
      return moov->children->pdata[i];
  return nullptr;
}

/* Replaces the children of `parent` that have this type by those of `source`, which may be null. */
static void
replace_children (Box *parent, const Box *source, const gchar *type)
{
  if (!parent || !source)
    return;
  guint index = parent->children->len;
  for (guint i = index; i-- > 0;)
    if (g_str_equal (((Box *)parent->children->pdata[i])->type, type))
      g_ptr_array_remove_index (parent->children, index = i);
  for (guint i = source->children->len; i-- > 0;)
    if (g_str_equal (((Box *)source->children->pdata[i])->type, type))
      g_ptr_array_insert (parent->children, (gint)index,
                          g_ptr_array_steal_index (source->children, i));
}

static void
append_number (GByteArray *bytes, guint size, guint64 number)
{
  guint8 big_endian[8];
  AV_WB64 (big_endian, number);
  g_byte_array_append (bytes, big_endian + 8 - size, size);
}

/* Sets the duration in an mvhd or tkhd box that libavformat wrote. */
static void
set_duration (Box *header, gint64 duration)
{
  guint8 *fields = header->payload->data + (g_str_equal (header->type, "tkhd") ? 4 : 0);
  if (header->payload->data[0])
    AV_WB64 (fields + 24, duration);
  else
    AV_WB32 (fields + 16, MIN (duration, G_MAXUINT32));
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
/* Writes an optional empty edit and one media edit. Returns the track's duration. */
static gint64
set_edit_list (Box *trak, const SeMp4Track *track, guint32 timescale)
{
  const gint64 start = llround (track->start_time * timescale),
               end = llround (track->end_time * timescale);
  const guint size = MAX (end, track->media_start) > G_MAXINT32 ? 8 : 4;
  const gint64 edits[][2] = {{start, -1}, {end - start, track->media_start}};
  Box *list = create_box ("elst"), *edts = create_box ("edts");
  append_number (list->payload, 4, size == 8 ? 1 << 24 : 0);
  append_number (list->payload, 4, start > 0 ? 2 : 1);
  for (gint i = start > 0 ? 0 : 1; i < 2; i++) {
    append_number (list->payload, size, edits[i][0]);
    append_number (list->payload, size, edits[i][1]);
    append_number (list->payload, 4, 1 << 16); /* A playback rate of 1, in 16.16 fixed point. */
  }
  g_ptr_array_add (edts->children, list);
  g_autoptr (Box) source = create_box ("trak");
  g_ptr_array_add (source->children, edts);
  replace_children (trak, source, "edts");
  set_duration (find_box (trak, "tkhd"), end);
  return end;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void
copy_metadata (Box *parent, Box *source)
{
  replace_children (parent, source, "udta");
  replace_children (parent, source, "meta");
  replace_children (parent, source, "uuid");
  /* iTunSMPB describes the old encoder's delay. Its "----" box becomes free space. */
  static const gchar name[] =
      "----\0\0\0\34mean\0\0\0\0com.apple.iTunes\0\0\0\24name\0\0\0\0iTunSMPB";
  const Box *udta = find_box (parent, "udta");
  guint8 *type = udta && udta->payload->len
                     ? memmem (udta->payload->data, udta->payload->len, name, sizeof name - 1)
                     : nullptr;
  if (type)
    AV_WB32 (type, MKBETAG ('f', 'r', 'e', 'e'));
}

/* Adds `shift` to each chunk offset, and changes stco to co64 where `needs_64_bits`. */
static void
shift_chunk_offsets (const Box *moov, gint64 shift, gboolean needs_64_bits)
{
  for (guint i = 0; i < moov->children->len; i++) {
    Box *table = find_box (moov->children->pdata[i], "mdia/minf/stbl");
    Box *stco = find_box (table, "stco"), *box = stco ? stco : find_box (table, "co64");
    if (!box)
      continue;
    g_autoptr (GByteArray) old = box->payload;
    box->payload = g_byte_array_append (g_byte_array_new (), old->data, 8);
    for (guint offset = 8; offset < old->len; offset += stco ? 4 : 8)
      append_number (box->payload, stco && !needs_64_bits ? 4 : 8,
                     shift + (stco ? AV_RB32 (old->data + offset) : AV_RB64 (old->data + offset)));
    if (needs_64_bits)
      g_strlcpy (box->type, "co64", sizeof box->type);
  }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
/* Moves `media`, last block first, to make space for `moov` before it. */
static void
insert_moov (int fd, AVIOContext *output, const Box *moov, SeByteRange media)
{
  shift_chunk_offsets (moov, 0, media.end + write_box (moov, nullptr) > G_MAXUINT32);
  const gint64 size = write_box (moov, nullptr);
  shift_chunk_offsets (moov, size, FALSE);
  g_autofree guint8 *block = g_malloc (MOVE_BLOCK_SIZE);
  for (gint64 end = media.end; end > media.start && !output->error; end -= MOVE_BLOCK_SIZE) {
    const gint64 start = MAX (end - MOVE_BLOCK_SIZE, media.start);
    if (!se_read_exact (fd, start, block, end - start))
      output->error = AVERROR (EIO);
    avio_seek (output, start + size, SEEK_SET);
    avio_write (output, block, (int)(end - start));
  }
  avio_seek (output, media.start, SEEK_SET);
  write_box (moov, output);
  avio_flush (output);
  if (ftruncate (fd, media.end + size) != 0)
    output->error = AVERROR (errno);
}

gboolean
se_mp4_rewrite_moov (int output_fd, AVIOContext *output, int input_fd, GArray *tracks,
                     GError **error)
{
  gint64 moov_offset, duration = 0;
  g_autoptr (Box) input_moov = input_fd < 0 ? nullptr : read_moov (input_fd, &moov_offset);
  g_autoptr (Box) moov = read_moov (output_fd, &moov_offset);
  Box *movie_header = find_box (moov, "mvhd");
  if (!movie_header)
    return se_set_error (error, "The muxer wrote no valid moov box.");
  for (guint i = 0; i < tracks->len; i++) {
    const SeMp4Track *track = &g_array_index (tracks, SeMp4Track, i);
    Box *trak = find_track (moov, track->id),
        *input_trak = find_track (input_moov, track->input_id);
    if (!trak)
      continue;
    const gint64 end = set_edit_list (trak, track, get_field_after_dates (movie_header));
    duration = MAX (duration, end);
    copy_metadata (trak, input_trak);
    /* A copied track keeps its one sample description, with its colour, HDR and projection boxes.
     */
    const Box *descriptions = find_box (input_trak, "mdia/minf/stbl/stsd");
    if (track->is_copied && descriptions && descriptions->payload->len >= 8 &&
        AV_RB32 (descriptions->payload->data + 4) == 1)
      replace_children (find_box (trak, "mdia/minf/stbl"), find_box (input_trak, "mdia/minf/stbl"),
                        "stsd");
  }
  set_duration (movie_header, duration);
  copy_metadata (moov, input_moov);
  guint8 header[16];
  const gint64 ftyp_end = read_box_header (output_fd, 0, moov_offset, header).end;
  insert_moov (output_fd, output, moov, (SeByteRange){ftyp_end, moov_offset});
  return TRUE;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
