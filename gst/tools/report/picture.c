/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "picture.h"

#include "base/console.h"

#include <cairo.h>
#include <math.h>

/* The layout, in pixels. */
enum { LEFT = 56, WIDTH = 1200, RIGHT = 104, TITLE = 28, HEIGHT = 256, STRIP = 12, AXIS = 30 };
constexpr int STRIP_TOP = 2 * (TITLE + HEIGHT) + 8;
constexpr int SCALE_LEFT = LEFT + WIDTH + 16;
constexpr int SCALE_WIDTH = 14;
constexpr int SCALE_HEIGHT = 2 * HEIGHT + TITLE;

constexpr int RANGE_DB = 90;
constexpr int SCALE_STEP_DB = 10;
constexpr int MAX_TIME_TICK_COUNT = 12;
constexpr int MAX_FREQUENCY_TICK_COUNT = 6;

/* Returns the RGB colour for `fraction` of the scale. */
static guint32
get_color (gdouble fraction)
{
  static const guint8 stops[][3] = {
      {0, 0, 0}, {70, 20, 120}, {190, 50, 110}, {250, 140, 70}, {255, 250, 200}};
  const gdouble position = fmin (fmax (fraction, 0), 0.9999) * (gdouble)(G_N_ELEMENTS (stops) - 1);
  const gint stop = (gint)position;
  guint32 color = 0;
  for (gint i = 0; i < 3; i++)
    color = color << 8 |
            (guint8)(stops[stop][i] + (position - stop) * (stops[stop + 1][i] - stops[stop][i]));
  return color;
}

/* `alignment` is the fraction of the text's width that lies left of `x`. */
static void
draw_text (cairo_t *canvas, gdouble x, gdouble y, gdouble alignment, const gchar *text)
{
  cairo_text_extents_t extents;
  cairo_text_extents (canvas, text, &extents);
  cairo_set_source_rgb (canvas, 0.1, 0.1, 0.1);
  cairo_move_to (canvas, x - alignment * extents.x_advance, y);
  cairo_show_text (canvas, text);
}

static void
draw_spectrogram (cairo_t *canvas, const SeSpectrogram *spectrogram, gdouble top,
                  const gchar *title, gdouble duration, gint max_db)
{
  const gint row_count = spectrogram->row_count, column_count = spectrogram->column_count;
  const gdouble nyquist_khz = spectrogram->rate / 2000.0;
  draw_text (canvas, LEFT, top - 8, 0, title);
  const gint step_khz = (gint)ceil (nyquist_khz / MAX_FREQUENCY_TICK_COUNT);
  for (gint khz = 0; 2000 * khz <= spectrogram->rate; khz += step_khz) {
    g_autofree gchar *label = g_strdup_printf ("%d kHz", khz);
    draw_text (canvas, LEFT - 6, top + 4 + HEIGHT * (1 - khz / nyquist_khz), 1, label);
  }
  if (column_count == 0)
    return;
  cairo_surface_t *image = cairo_image_surface_create (CAIRO_FORMAT_RGB24, column_count, row_count);
  guint32 *pixels = (guint32 *)cairo_image_surface_get_data (image);
  const gint stride = cairo_image_surface_get_stride (image) / (gint)sizeof *pixels;
  for (gint i = 0; i < column_count * row_count; i++)
    pixels[(row_count - 1 - i % row_count) * stride + i / row_count] =
        get_color (1 + (10 * log10f (spectrogram->powers[i]) - (gdouble)max_db) / RANGE_DB);
  cairo_surface_mark_dirty (image);
  const gdouble column_duration =
      (gdouble)spectrogram->frames_per_column * spectrogram->fft_size / spectrogram->rate;
  cairo_save (canvas);
  cairo_rectangle (canvas, LEFT, top, WIDTH, HEIGHT);
  cairo_translate (canvas, LEFT, top);
  cairo_scale (canvas, WIDTH * column_duration / duration, (gdouble)HEIGHT / row_count);
  cairo_set_source_surface (canvas, image, 0, 0);
  cairo_pattern_set_extend (cairo_get_source (canvas), CAIRO_EXTEND_PAD);
  cairo_fill (canvas);
  cairo_restore (canvas);
  cairo_surface_destroy (image);
}

static void
draw_level_scale (cairo_t *canvas, gint max_db)
{
  for (gint y = 0; y < SCALE_HEIGHT; y++) {
    const guint32 color = get_color (1 - (gdouble)y / SCALE_HEIGHT);
    cairo_set_source_rgb (canvas, (color >> 16) / 255.0, (color >> 8 & 255) / 255.0,
                          (color & 255) / 255.0);
    cairo_rectangle (canvas, SCALE_LEFT, TITLE + y, SCALE_WIDTH, 1);
    cairo_fill (canvas);
  }
  for (gint db = 0; db <= RANGE_DB; db += SCALE_STEP_DB) {
    g_autofree gchar *label = g_strdup_printf ("%d dBFS", max_db - db);
    draw_text (canvas, SCALE_LEFT + SCALE_WIDTH + 4,
               TITLE + 4 + (gdouble)SCALE_HEIGHT * db / RANGE_DB, 0, label);
  }
}

static void
draw_time_axis (cairo_t *canvas, const SeTrackStats *stats, gdouble duration)
{
  const gdouble scale = WIDTH / duration, start = stats->span.start;
  draw_text (canvas, LEFT - 6, STRIP_TOP + STRIP - 2, 1, "speech");
  cairo_set_source_rgb (canvas, 0, 0.6, 0.3);
  for (guint i = 0; i < stats->segments->len; i++) {
    const SeTimeRange *segment = &g_array_index (stats->segments, SeTimeRange, i);
    cairo_rectangle (canvas, LEFT + (segment->start - start) * scale, STRIP_TOP,
                     (segment->end - segment->start) * scale, STRIP);
  }
  cairo_fill (canvas);

  static const gint steps[] = {1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 6 * 3600, 24 * 3600};
  const gint *step = steps;
  while (step + 1 < steps + G_N_ELEMENTS (steps) && duration > *step * MAX_TIME_TICK_COUNT)
    step++;
  for (gint64 time = *step * llround (ceil (start / *step)); (gdouble)time <= stats->span.end;
       time += *step) {
    g_autofree gchar *label = se_format_duration ((gdouble)time);
    draw_text (canvas, LEFT + ((gdouble)time - start) * scale, STRIP_TOP + STRIP + 18, 0.5, label);
  }
}

static cairo_status_t
append_png_data (gpointer bytes, const guint8 *data, guint size)
{
  g_byte_array_append (bytes, data, size);
  return CAIRO_STATUS_SUCCESS;
}

gboolean
se_write_picture (const SeTrackStats *stats, const SeSpectrogram *input,
                  const SeSpectrogram *output, SeAtomicFile *file, GError **error)
{
  /* Both spectrograms share a scale that ends at the input's highest bin, rounded up. */
  gdouble max_power = 1e-9;
  for (gint i = 0; i < input->column_count * input->row_count; i++)
    max_power = fmax (max_power, MIN (input->powers[i], 1e12));
  const gint max_db = SCALE_STEP_DB * (gint)ceil (10 * log10 (max_power) / SCALE_STEP_DB);

  cairo_surface_t *page = cairo_image_surface_create (CAIRO_FORMAT_RGB24, LEFT + WIDTH + RIGHT,
                                                      STRIP_TOP + STRIP + AXIS);
  cairo_t *canvas = cairo_create (page);
  cairo_set_source_rgb (canvas, 1, 1, 1);
  cairo_paint (canvas);
  cairo_set_font_size (canvas, 13);
  const gdouble duration = stats->span.end - stats->span.start;
  if (duration > 0) {
    draw_spectrogram (canvas, input, TITLE, "Before", duration, max_db);
    draw_spectrogram (canvas, output, 2 * TITLE + HEIGHT, "After", duration, max_db);
    draw_level_scale (canvas, max_db);
    draw_time_axis (canvas, stats, duration);
  }

  g_autoptr (GByteArray) png = g_byte_array_new ();
  const cairo_status_t status = cairo_surface_write_to_png_stream (page, append_png_data, png);
  cairo_destroy (canvas);
  cairo_surface_destroy (page);
  if (status != CAIRO_STATUS_SUCCESS)
    return se_set_error (error, "%s: %s.", file->path, cairo_status_to_string (status));
  return se_atomic_file_write (file, png->data, png->len, error);
}
