/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rotation of Matroska video (RFC 9559), which is the pose of a rectangular Projection element.
 * Before FFmpeg 6.1, the muxer writes a Projection only for spherical video. The stream therefore
 * gets a spherical placeholder with that pose, whose type is overwritten in the finished file. */
#include "metadata.h"

#include <libavutil/spherical.h>
#include <math.h>

constexpr int MAX_TRACKS_END = 1 << 20; /* The Tracks element precedes the attachments. */

gboolean
se_matroska_add_rotation_placeholder (AVStream *stream)
{
#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 16, 100)
  if (!se_has_rotation (stream) || se_has_side_data (stream, AV_PKT_DATA_SPHERICAL))
    return FALSE;
  const gint32 *matrix =
      (const gint32 *)av_stream_get_side_data (stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
  const gboolean is_mirrored = (gint64)matrix[0] * matrix[4] < (gint64)matrix[1] * matrix[3];
  const gdouble roll_degrees = atan2 (matrix[3], matrix[4]) * 180 / G_PI;
  AVSphericalMapping *mapping = (AVSphericalMapping *)av_stream_new_side_data (
      stream, AV_PKT_DATA_SPHERICAL, sizeof *mapping);
  /* The angles are in 16.16 fixed point. Bounds this large crop more than the whole frame, so no
   * real projection matches them. */
  if (mapping)
    *mapping = (AVSphericalMapping){.projection = AV_SPHERICAL_EQUIRECTANGULAR_TILE,
                                    .yaw = is_mirrored ? 180 << 16 : 0,
                                    .roll = (gint32)lround (roll_degrees * (1 << 16)),
                                    .bound_top = G_MAXUINT32,
                                    .bound_bottom = G_MAXUINT32};
  return mapping != nullptr;
#else
  return FALSE;
#endif
}

void
se_matroska_replace_rotation_placeholders (int output_fd, AVIOContext *output)
{
  /* ProjectionType 1 and a ProjectionPrivate of 23 bytes become type 0 and a Void element. */
  static const gchar placeholder[] =
      "\x76\x71\x81\x01\x76\x72\x94\0\0\0\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
  static const guint8 replacement[] = {0x76, 0x71, 0x81, 0x00, 0xEC, 0x95};
  avio_flush (output);
  const gsize size = MIN (se_get_file_size (output_fd), MAX_TRACKS_END);
  g_autofree guint8 *header = g_malloc0 (size + 1);
  if (!se_read_exact (output_fd, 0, header, size))
    output->error = AVERROR (EIO);
  for (const guint8 *match = header;
       (match = memmem (match, header + size - match, placeholder, sizeof placeholder - 1));
       match++) {
    avio_seek (output, match - header, SEEK_SET);
    avio_write (output, replacement, sizeof replacement);
  }
}
